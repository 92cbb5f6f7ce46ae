"""What `stardoom train` says at its end."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path

from doom_hrl_envs.benchmarks.evaluation.run_logs import read_log
from doom_hrl_envs.core.registration import ENVS, MOBA_IDS, SKETCH_ID

_SCORES = ("pass_rate", "amat", "subgoal_share", "win_rate", "kd")


def run_summary(folder: Path, algorithm: str) -> Iterator[str]:
    """The validation score of the best checkpoint, and the commands to run next."""
    config = json.loads((folder / "run.json").read_text())["config"]
    rows = read_log(folder)
    merits = [(key, row) for row in rows for key in row if key.endswith("validation/merit")]
    if merits:
        # Scores from different stages do not compare, and the last stage's best is kept.
        key = merits[-1][0]
        best = max((row for own, row in reversed(merits) if own == key), key=lambda row: row[key])
        group = key.removesuffix("merit")
        scores = {name: best[group + name] for name in _SCORES if group + name in best}
        text = ", ".join(
            f"{name} {value:.3g}" for name, value in (scores or {"merit": best[key]}).items()
        )
        yield f"best {group[:-1].replace('_', ' ')}, at step {best['steps']:,}: {text}"
    run, env = shlex.quote(str(folder)), config.get("env")
    yield "next:"
    if env is None or (env and env not in ENVS):  # a perception network, or another library's env
        yield f"  stardoom export {run} --out network.onnx"
    else:
        where = f" --env {env}" if env not in ("", SKETCH_ID) else ""
        where += " --split validation" * (env not in MOBA_IDS)
        yield f"  stardoom evaluate {run}{where}"
        yield f"  stardoom demo --agent {run}{where}"
    if env is not None:
        more = f"--out {run} --resume --steps {2 * config['steps']}"
        yield f"  stardoom train {shlex.quote(algorithm)} {more}"
