"""`benchmark`: one agent through one protocol."""

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from doom_hrl_envs.agents.loading import BUILT_IN, as_agent
from doom_hrl_envs.benchmarks.spreading import spread
from doom_hrl_envs.benchmarks.suite import results
from doom_hrl_envs.benchmarks.suite.declarations import BUILT_IN_TRAINING, Training
from doom_hrl_envs.benchmarks.suite.playing import AgentError, Player
from doom_hrl_envs.benchmarks.suite.protocols import Job, Protocol, find_protocol
from doom_hrl_envs.files import check_writable, exclusive_file
from doom_hrl_envs.machine import describe_machine
from doom_hrl_envs.progress import progress_bar


def benchmark(
    agent: Any,
    protocol: str = "doom",
    out: str | os.PathLike[str] | None = None,
    *,
    name: str | None = None,
    training: Training | None = None,
    awareness: str | None = None,
    view: str | None = None,
    quick: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    force: bool = False,
) -> dict[str, Any]:
    """Play a protocol, and return the content of its result file.

    With `out`, that file is written, and an interrupted call resumes. `force` plays every episode
    again, and then replaces the file. `docs/benchmark.md` says what `agent` may be.
    """
    rules = find_protocol(protocol, quick)
    is_built_in = isinstance(agent, str) and agent.lower() in BUILT_IN
    training = training or (BUILT_IN_TRAINING[agent.lower()] if is_built_in else Training())
    result = {"format": results.FORMAT, "version": results.VERSION, "protocol": rules.name}
    result |= {"agent": name or _name_of(agent), "training": training.checked(rules.budgets)}
    # Each process has the built-in agents already.
    by_name = is_built_in and not (awareness or view)
    player = Player(agent.lower() if by_name else as_agent(agent, awareness, view))
    if out is None:
        return _completed(result, rules, dict(_play(player, [*rules.jobs()], (), workers, ray)))
    path = Path(out).expanduser()
    check_writable(path)
    with exclusive_file(path):
        if path.exists() and not force:
            stored = _already_done(path, rules, player, result)
            _tell_of_reuse(len(stored["episodes"]), path)
            return stored
        journal, jobs = results.Journal(path, rules, not force), list(rules.jobs())
        for number in list(journal.done)[:1]:
            _require_same_agent(
                player, jobs[number], journal.done[number]["episodes"], journal.path
            )
            _tell_of_reuse(_count(journal), journal.path)
        try:
            for number, played in _play(player, jobs, journal.done, workers, ray):
                journal.add(number, played)
        except AgentError as error:
            kept = _count(journal)
            note = f"\n{kept} finished episodes are kept in {journal.path}" if kept else ""
            raise AgentError(f"{error}{note}") from None
        result = _completed(result, rules, journal.done)
        results.write_result(path, result)
        journal.path.unlink()
    return result


def _count(journal: results.Journal) -> int:
    return sum(len(played["episodes"]) for played in journal.done.values())


def _tell_of_reuse(episodes: int, path: Path) -> None:
    print(
        f"reusing {episodes} stored episodes from {path}; only the first was played again. If the "
        "agent has changed, use --force",
        file=sys.stderr,
    )


def _name_of(agent: Any) -> str:
    if isinstance(agent, str | os.PathLike):
        return os.fspath(agent)
    return getattr(agent, "__name__", type(agent).__name__)


def _play(
    player: Player, jobs: Sequence[Job], done: Any, workers: int | None, ray: str | None
) -> Iterator[tuple[int, dict[str, Any]]]:
    waiting = {number: job for number, job in enumerate(jobs) if number not in done}
    with progress_bar("episodes", sum(len(job.plans) for job in waiting.values())) as bar:
        for number, played in spread(player, waiting, workers, ray):
            yield number, played
            bar(advance=len(played["episodes"]))


def _completed(result: dict[str, Any], rules: Protocol, done: dict[int, Any]) -> dict[str, Any]:
    episodes = [episode for number in sorted(done) for episode in done[number]["episodes"]]
    facts = {"reads": done[0]["reads"], "machine": describe_machine()}
    return result | facts | {"summary": results.headline(rules, episodes), "episodes": episodes}


def _already_done(
    path: Path, rules: Protocol, player: Player, asked: dict[str, Any]
) -> dict[str, Any]:
    result, first = results.read_result(path), next(rules.jobs())
    if result["protocol"] != rules.name:
        raise FileExistsError(f"{path} is of protocol {result['protocol']}; choose another file")
    _require_same_agent(player, first, result["episodes"][: len(first.plans)], path)
    if any(result[key] != asked[key] for key in ("agent", "training")):
        raise FileExistsError(
            f"{path} is finished, with another name or training; edit them there, or choose "
            "another file"
        )
    return result


def _require_same_agent(player: Player, job: Job, episodes: list[Any], path: Path) -> None:
    """By its play, and not by its file, so that an agent with a mended fault may go on."""
    with contextlib.closing(player):
        if player(job)["episodes"] != episodes:
            raise FileExistsError(
                f"{path} holds episodes that this agent plays differently; choose another file, "
                "or use --force"
            )
