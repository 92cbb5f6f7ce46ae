"""`demo`: a video of one episode of either game."""

import os
from pathlib import Path
from typing import Any

from doom_hrl_envs.agents.loading import load_agent
from doom_hrl_envs.benchmarks.evaluation.env_options import given, options_for
from doom_hrl_envs.benchmarks.evaluation.players import env_for
from doom_hrl_envs.core.files import check_writable
from doom_hrl_envs.core.registration import MOBA_IDS, SKETCH_ID

# A test map that starnet nearly always finishes.
_DEMO_ENV, _DEMO_MAP = "StarDoom-Level3-v0", "level3-320016"
_USUAL_AGENTS = dict.fromkeys(MOBA_IDS, "hard") | {SKETCH_ID: "starnet-oracle"}


def demo(
    agent: Any = None,
    env: str | None = None,
    out: str | os.PathLike[str] = "demo.mp4",
    *,
    seed: int = 0,
    **arguments: Any,
) -> dict[str, Any]:
    """Play one episode without a display, and write a video with a frame for each game step.

    Args:
        agent: Anything that `load_agent` takes; by default `starnet`, or `hard` in the MOBA.
        env: An id; by default the agent's own, or else Level 3.
        out: An `.mp4` or `.gif` file.
        seed: The same seed gives the same episode.
        arguments: Those of `load_agent`; the env's, where `split` is "validation" by default;
            `map`, a number or a name; and `overlay`, whether to draw the awareness.

    Returns:
        The episode's last `info`.

    Example:
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     demo("random", out=f"{folder}/a.gif", time_limit=0.5)["outcome"]
        'timeout'
    """
    return film(agent, env, Path(out), seed, arguments, "validation")


def film(
    agent: Any, env: str | None, out: Path, seed: int, arguments: dict[str, Any], usual_split: str
) -> dict[str, Any]:
    flags = {key: arguments.pop(key, None) for key in ("awareness", "view", "wrappers", "manager")}
    if agent is None:
        usual = env_for(None, env, arguments)
        agent = _USUAL_AGENTS.get(usual or "", "starnet")
    check_writable(out)
    player = load_agent(agent, **flags)
    env = env_for(player, env, arguments)
    chooses_map = given(arguments).keys() & {"maps", "split", "map", "level"}
    if not (env or chooses_map) and usual_split == "test":
        arguments["map"] = _DEMO_MAP
    options = options_for(env := env or _DEMO_ENV, arguments, usual_split)
    if env in MOBA_IDS:
        from doom_hrl_envs.benchmarks.demos import moba_demos

        return moba_demos.demo(player, env, out=out, seed=seed, **options)
    from doom_hrl_envs.benchmarks.demos import doom_video

    options |= {"game_map": options.pop("map", 0), "overlay": options.get("overlay")}
    return doom_video.demo(player, env, out=out, seed=seed, **options)
