"""`stardoom train`, `sweep`, `exploit` and `export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from doom_hrl_envs.benchmarks.cli.options import AGENT_HELP, Ray, Workers
from doom_hrl_envs.benchmarks.evaluation.env_options import given, spelled
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.files import check_writable

Algorithm = Annotated[
    str,
    typer.Argument(
        help="ppo, starnet, ppg, doomnet, feudal, frontier, starnet-memory, ppo-memory, sol, "
        "vision, detector, depth, or module:Class"
    ),
]
Env = Annotated[
    str | None, typer.Option(help="an env id; by default Levels 1 to 5, or for ppg the MOBA")
]
Config = Annotated[Path | None, typer.Option(help="a TOML or JSON file of settings")]
Steps = Annotated[float | None, typer.Option(help="env steps or frames in all, such as 3e7")]
Flags = Annotated[list[str] | None, typer.Option("--set", help="any setting, as name=value")]


def train(
    algorithm: Algorithm,
    out: Annotated[Path, typer.Option(help="the run folder, which must be new or empty")],
    env: Env = None,
    config: Config = None,
    steps: Steps = None,
    seed: Annotated[int | None, typer.Option()] = None,
    device: Annotated[str | None, typer.Option(help="auto, cpu, cuda or mps")] = None,
    init: Annotated[str | None, typer.Option(help="the agent whose weights to start from")] = None,
    flags: Flags = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="go on from the last checkpoint, or to more --steps")
    ] = False,
) -> None:
    """Train an agent or a perception network. Flags override the config file."""
    from doom_hrl_envs.agents.algorithms import load_algorithm
    from doom_hrl_envs.benchmarks.cli.run_summary import run_summary

    values = _settings(config, flags, env, steps=steps, seed=seed, device=device, init=init)
    load_algorithm(algorithm, "training").train(out, values, resume)
    print(f"finished; the run is in {out}")
    print(*run_summary(out, algorithm), sep="\n")


def sweep(
    algorithm: Algorithm,
    out: Annotated[Path, typer.Option(help="the folder for the run folders")],
    vary: Annotated[list[str], typer.Option(help="a setting and its values, as seed=1,2,3")],
    env: Env = None,
    config: Config = None,
    steps: Steps = None,
    flags: Flags = None,
    workers: Workers = None,
    ray: Ray = None,
) -> None:
    """Train once for each combination of the varied settings. Run it again to resume."""
    from doom_hrl_envs.benchmarks import sweeps

    runs = sweeps.plan_runs(_settings(config, flags, env, steps=steps), vary)
    for name in sweeps.sweep(algorithm, runs, out, workers, ray):
        print(f"finished {out / name}", flush=True)
    print(f"all {len(runs)} runs are in {out}")


def exploit(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    out: Annotated[Path, typer.Option(help="the run folder, which must be new or empty")],
    matches: Annotated[int, typer.Option(help="that score the result")] = 416,
    config: Config = None,
    steps: Steps = None,
    seed: Annotated[int | None, typer.Option()] = None,
    flags: Flags = None,
    resume: Annotated[bool, typer.Option("--resume", help="go on from the checkpoint")] = False,
) -> None:
    """Train a new PPG policy against one MOBA agent, and report how often it wins."""
    from doom_hrl_envs.benchmarks.evaluation import exploiter

    values = _settings(config, flags, None, steps=steps, seed=seed)
    exploiter.exploit(agent, out, values, matches, resume)
    print(f"wrote {out / exploiter.RESULT}")


def export(
    source: Annotated[Path, typer.Argument(help="a run folder or a checkpoint")],
    out: Annotated[Path, typer.Option(help="the .onnx file to write")],
    algorithm: Annotated[str | None, typer.Option(help="module:Class, for one of your own")] = None,
) -> None:
    """Write a trained network as an ONNX file, which runs without torch."""
    from doom_hrl_envs.agents.algorithms import algorithm_of, load_algorithm

    checks.one_of(f"the ending of {out.name!r}", out.suffix.lower(), [".onnx"])
    check_writable(out)
    with checks.needs_extra("agents", "exporting"):
        kind = (
            load_algorithm(algorithm, "exporting")
            if algorithm
            else algorithm_of(source, "exporting")
        )
        kind.export(source, out)
    print(f"wrote {out}")


def _settings(
    config: Path | None, flags: list[str] | None, env: str | None, **named: Any
) -> dict[str, Any]:
    from doom_hrl_envs.agents.training.overrides import gather

    return gather(config, flags or []) | given(named | {"env": env and spelled(env)})
