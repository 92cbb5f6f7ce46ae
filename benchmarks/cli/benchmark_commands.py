"""`stardoom benchmark`, `report` and `tournament`."""

import hashlib
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from doom_hrl_envs.benchmarks.cli.options import (
    AGENT_HELP,
    Json,
    Manager,
    Ray,
    Seed,
    Source,
    View,
    Workers,
    Wrappers,
)
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import check_writable, write_json
from doom_hrl_envs.core.tiers import ALL_TIERS, PAPER_LEVELS

_LONGEST_STEM = 100
_PROTOCOLS = ["doom", "ladder", "moba", "moba-heroes"]
_PROTOCOLS += [name for name in ALL_TIERS if name not in PAPER_LEVELS]


def benchmark(
    agents: Annotated[list[str], typer.Argument(help=f"each {AGENT_HELP}")],
    protocol: Annotated[
        str | None, typer.Option(help=f"{', '.join(_PROTOCOLS)}; by default the agent's, or doom")
    ] = None,
    out: Annotated[Path, typer.Option(help="the folder for result files")] = Path("results"),
    quick: Annotated[bool, typer.Option("--quick", help="a small trial protocol")] = False,
    split: Annotated[
        str | None, typer.Option(help="test (the default), or validation for choosing")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="in reports; agents that share one are its training runs")
    ] = None,
    track: Annotated[
        str | None, typer.Option(help="sparse, shaped, sketch-sparse, sketch or scripted")
    ] = None,
    train_steps: Annotated[float | None, typer.Option(help="all that it learned from")] = None,
    train_maps: Annotated[int | None, typer.Option(help="how many it learned on")] = None,
    curve: Annotated[
        list[Path] | None, typer.Option(help="for each agent, a CSV file of steps and scores")
    ] = None,
    awareness: Source = None,
    view: View = None,
    wrappers: Wrappers = None,
    manager: Manager = None,
    workers: Workers = None,
    ray: Ray = None,
    force: Annotated[
        bool, typer.Option("--force", help="play again, and replace a stored result")
    ] = False,
) -> None:
    """Play a fixed protocol, and write a result file for each agent. Run it again to resume."""
    from dataclasses import replace

    from doom_hrl_envs.agents import load_agent
    from doom_hrl_envs.agents.protocol import env_of
    from doom_hrl_envs.agents.shipped import SHIPPED
    from doom_hrl_envs.benchmarks.evaluation import benchmark, curves, declarations
    from doom_hrl_envs.benchmarks.evaluation.protocols import find_protocol, protocol_of

    flags: dict[str, Any] = {"awareness": awareness, "view": view}
    flags |= {"wrappers": wrappers, "manager": manager}
    # Each is loaded once, and all before the first plays. A built-in one goes on by its name.
    loaded = [load_agent(agent, **flags) for agent in agents]
    chosen = find_protocol(protocol or protocol_of(env_of(loaded[0])), quick, split)
    if quick and not split and chosen.split == "test" and chosen.game == "doom":
        print(
            "--quick plays test maps; to keep them unseen, add --split validation", file=sys.stderr
        )
    if curve and len(curve) != len(agents):
        raise InputError(f"give --curve once for each of the {len(agents)} agents")
    if not track and (train_steps, train_maps) != (None, None):
        raise InputError("--train-steps and --train-maps need --track")
    for place, agent in enumerate(agents):
        training = declarations.BUILT_IN_TRAINING.get(agent.lower(), declarations.Training())
        if track:
            training = declarations.Training(track, train_steps, train_maps)
        is_run = agent.lower() not in SHIPPED and Path(agent, "metrics.jsonl").is_file()
        if curve or is_run:
            source = curve[place] if curve else Path(agent)
            training = replace(training, curve=curves.read_curve(source))
        changes = [f"{flags[key]} {key}" for key in ("awareness", "manager") if flags[key]]
        label = f"{agent} ({', '.join(changes)})" if changes else agent
        path = out / f"{_stem(label)}.{chosen.name}.json"
        by_name = agent.lower() in SHIPPED and not any(flags.values())
        result = benchmark.benchmark(
            agent if by_name else loaded[place],
            chosen.name,
            path,
            name=name or label,
            training=training,
            force=force,
            workers=workers,
            ray=ray,
        )
        scores = (
            f"{key} {value:.3g}" for key, value in result["summary"].items() if value is not None
        )
        print(f"{label}: {', '.join(scores)}; in {path}")


def report(
    results: Annotated[list[Path], typer.Argument(help="result files, or folders of them")],
    out: Annotated[Path, typer.Option(help="the folder for the report")] = Path("report"),
    references: Annotated[bool, typer.Option(help="show the reference agents too")] = True,
) -> None:
    """Turn one protocol's results into tables, figures and an HTML page."""
    from doom_hrl_envs.benchmarks.reports import report

    print(report.report(results, out, references=references).markdown)
    print(f"wrote {out / 'report.html'}, and the tables and figures beside it")


def tournament(
    agents: Annotated[list[str], typer.Argument(help=f"each {AGENT_HELP}")],
    matches: Annotated[int, typer.Option(help="for each pair; 32 cover all heroes and sides")] = 96,
    env: Annotated[str | None, typer.Option(help="by default, the first that all can play")] = None,
    seed: Seed = 0,
    json: Json = None,
    workers: Workers = None,
) -> None:
    """Play MOBA agents round robin, and rate them by Elo with 95% intervals."""
    from doom_hrl_envs.benchmarks.evaluation import tournament

    if json:
        check_writable(json)
    result = tournament.tournament(agents, matches, seed, workers, env)
    tournament.print_tournament(result)
    if json:
        write_json(json, result)


def _stem(label: str) -> str:
    """A file name that is the label's alone."""
    plain = re.sub(r"[^a-z0-9_]+", "-", label.lower()).strip("-")[-_LONGEST_STEM:]
    return plain if plain == label else f"{plain}-{hashlib.sha256(label.encode()).hexdigest()[:6]}"
