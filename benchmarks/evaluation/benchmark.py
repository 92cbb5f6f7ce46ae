"""`benchmark`: one agent through one protocol."""

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from doom_hrl_envs.agents.evaluation.episodes import Job
from doom_hrl_envs.agents.loading import load_agent, name_of
from doom_hrl_envs.agents.protocol import env_of
from doom_hrl_envs.agents.shipped import SHIPPED
from doom_hrl_envs.benchmarks.evaluation import results
from doom_hrl_envs.benchmarks.evaluation.declarations import BUILT_IN_TRAINING, Training
from doom_hrl_envs.benchmarks.evaluation.display import Result
from doom_hrl_envs.benchmarks.evaluation.protocols import Protocol, find_protocol, protocol_of
from doom_hrl_envs.benchmarks.evaluation.worker import AgentError, JobPlayer
from doom_hrl_envs.benchmarks.parallel import run_jobs
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import check_writable, exclusive_file
from doom_hrl_envs.core.machine import describe_machine
from doom_hrl_envs.core.progress import progress_bar


def benchmark(
    agent: Any,
    protocol: str | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    name: str | None = None,
    training: Training | None = None,
    awareness: str | None = None,
    view: str | None = None,
    wrappers: Any = None,
    manager: str | None = None,
    quick: bool = False,
    split: str | None = None,
    workers: int | None = None,
    ray: str | None = None,
    force: bool = False,
) -> Result:
    """Play a fixed protocol with an agent.

    Args:
        agent: A name as for `load_agent`, an `Agent`, an SB3 model, or a function.
        protocol: "doom", "ladder", "moba", or a tier such as "quest"; it may end in "-v1".
            By default that of the agent's own env, or else "doom".
        out: A result file to write. With it, an interrupted call resumes.
        name: The agent's in reports. Results that share one are its training runs.
        training: How it was trained.
        awareness: A source of `Awareness`, in place of the agent's own.
        view: The `ActionView` whose actions a function returns.
        wrappers: As for `load_agent`.
        manager: One of the agent's `managers`.
        quick: Play the protocol's small trial form.
        split: "validation" plays the validation maps, which keeps the test maps unseen.
        workers: Processes; by default one for each core.
        ray: A Ray cluster's address, to play there.
        force: Play every episode again, and replace `out`.

    Returns:
        The result file's content, as a `Result`.

    Example:
        >>> benchmark("hard", "moba", quick=True, workers=1)["summary"]["win_rate"] > 0.5
        True
    """
    flags = {"awareness": awareness, "view": view, "wrappers": wrappers, "manager": manager}
    loaded = load_agent(agent, **flags)
    chosen = find_protocol(protocol or protocol_of(env_of(loaded)), quick, split)
    is_built_in = isinstance(agent, str) and agent.lower() in SHIPPED
    if (
        isinstance(agent, str)
        and is_built_in
        and SHIPPED[agent.lower()].track not in (*chosen.budgets, "scripted")
    ):
        raise InputError(f"{agent} cannot play {chosen.name}")
    training = training or (BUILT_IN_TRAINING[agent.lower()] if is_built_in else Training())
    result: Any = {"format": results.FORMAT, "version": results.VERSION, "protocol": chosen.name}
    result |= {"agent": name or name_of(agent), "training": training.checked(chosen.budgets)}
    # Each process has the built-in agents already.
    by_name = is_built_in and not any(flags.values())
    player = JobPlayer(agent.lower() if by_name else loaded)
    if out is None:
        return _completed(result, chosen, dict(_play(player, [*chosen.jobs()], (), workers, ray)))
    path = Path(out).expanduser()
    check_writable(path)
    with exclusive_file(path):
        if path.exists() and not force:
            stored = _already_done(path, chosen, player, result)
            _tell_of_reuse(len(stored["episodes"]), path)
            return Result(stored)
        journal, jobs = results.Journal(path, chosen, not force), list(chosen.jobs())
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
        result = _completed(result, chosen, journal.done)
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


def _play(
    player: JobPlayer, jobs: Sequence[Job], done: Any, workers: int | None, ray: str | None
) -> Iterator[tuple[int, dict[str, Any]]]:
    waiting = {number: job for number, job in enumerate(jobs) if number not in done}
    with progress_bar("episodes", sum(len(job.plans) for job in waiting.values())) as bar:
        for number, played in run_jobs(player, waiting, workers, ray):
            yield number, played
            bar(advance=len(played["episodes"]))


def _completed(result: dict[str, Any], protocol: Protocol, done: dict[int, Any]) -> Result:
    episodes = [episode for number in sorted(done) for episode in done[number]["episodes"]]
    facts = {"reads": done[0]["reads"], "machine": describe_machine()}
    return Result(result | facts, summary=results.headline(protocol, episodes), episodes=episodes)


def _already_done(
    path: Path, protocol: Protocol, player: JobPlayer, asked: dict[str, Any]
) -> dict[str, Any]:
    result, first = results.read_result(path), next(protocol.jobs())
    if result["protocol"] != protocol.name:
        raise FileExistsError(f"{path} is of protocol {result['protocol']}; choose another file")
    _require_same_agent(player, first, result["episodes"][: len(first.plans)], path)
    if any(result[key] != asked[key] for key in ("agent", "training")):
        raise FileExistsError(
            f"{path} is finished, with another name or training; edit them there, or choose "
            "another file"
        )
    return result


def _require_same_agent(player: JobPlayer, job: Job, episodes: list[Any], path: Path) -> None:
    """By its play, and not by its file, so that an agent with a mended fault may go on."""
    with contextlib.closing(player):
        # A stored episode may have fewer facts than a new one.
        pairs = zip(episodes, player(job)["episodes"], strict=True)
        if not all(stored.items() <= played.items() for stored, played in pairs):
            raise FileExistsError(
                f"{path} holds episodes that this agent plays differently; choose another file, "
                "or use --force"
            )
