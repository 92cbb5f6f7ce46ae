"""Plays whichever reference results are missing: each built-in agent on each protocol it can play.

python -m doom_hrl_envs.benchmarks.studies.references [--protocol NAME] [--agent NAME] [--list]
"""

import contextlib
import json
import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.agents.evaluation.episodes import Evaluator
from doom_hrl_envs.agents.shipped import SHIPPED
from doom_hrl_envs.benchmarks.evaluation.benchmark import benchmark
from doom_hrl_envs.benchmarks.evaluation.protocols import PROTOCOLS, Protocol
from doom_hrl_envs.benchmarks.evaluation.results import Journal, read_result
from doom_hrl_envs.benchmarks.reports.samples import REFERENCES
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.cache import cache_folder
from doom_hrl_envs.core.errors import StarDoomError
from doom_hrl_envs.core.files import write_atomically
from doom_hrl_envs.core.machine import describe_machine


def missing(protocols: list[str], agents: list[str]) -> Iterator[tuple[str, str]]:
    """(protocol, agent) pairs, the quick protocols first."""
    for protocol in sorted(protocols, key=lambda name: "-quick" not in name):
        for agent in agents:
            if not any(REFERENCES.glob(f"{agent}.{protocol}.json*")) and _can_play(agent, protocol):
                yield protocol, agent


def _can_play(agent: str, protocol: str) -> bool:
    with contextlib.closing(Evaluator(load_agent(agent))) as evaluator:
        try:
            evaluator.open(next(PROTOCOLS[protocol].jobs()))
        except StarDoomError:
            return False
    return True


def _reuse(agent: str, protocol: Protocol, out: Path) -> None:
    """Protocols share episodes. Those that this kind of machine has played go into the journal."""
    known, here = {}, describe_machine()
    for result in map(read_result, REFERENCES.glob(f"{agent}.*.json*")):
        if all(result["machine"][key] == here[key] for key in ("processor", "versions")):
            episodes = iter(result["episodes"])
            for job in PROTOCOLS[result["protocol"]].jobs():
                own = [next(episodes) for _ in job.plans]
                known[repr(job)] = {"reads": result["reads"], "episodes": own}
    journal = Journal(out, protocol)
    for number, job in enumerate(protocol.jobs()):
        if number not in journal.done and repr(job) in known:
            journal.add(number, known[repr(job)])


def main(
    protocol: Annotated[list[str] | None, typer.Option(help="full names; by default all")] = None,
    agent: Annotated[list[str] | None, typer.Option(help="by default all")] = None,
    workers: Annotated[int | None, typer.Option(help="by default, one per core")] = None,
    only_list: Annotated[bool, typer.Option("--list", help="name them, and play none")] = False,
) -> None:
    """An interrupted result resumes. If an agent has changed, delete all of its files."""
    protocols = [checks.one_of("--protocol", name, PROTOCOLS) for name in protocol or PROTOCOLS]
    agents = [checks.one_of("--agent", name, SHIPPED) for name in agent or SHIPPED]
    for name, player in missing(protocols, agents):
        print(name, player, flush=True)
        if not only_list:
            scratch = cache_folder() / "references" / f"{player}.{name}.json"
            _reuse(player, PROTOCOLS[name], scratch)
            result = benchmark(player, name, scratch, workers=workers)
            # Reports draw no routes of references, and routes would be most of the file.
            for episode in result["episodes"]:
                episode.pop("route", None)
            packed = lzma.compress(json.dumps(result).encode())
            write_atomically(REFERENCES / f"{scratch.name}.xz", packed)
            scratch.unlink()


if __name__ == "__main__":
    typer.run(main)
