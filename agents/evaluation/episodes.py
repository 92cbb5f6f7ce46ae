"""The one way in which episodes are played for a score: from a job to its episode records."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs.agents.evaluation.single_envs import OneSlot, WrappedSlot
from doom_hrl_envs.agents.protocol import Agent, arguments_for, wrappers_of
from doom_hrl_envs.core.batching import unbatch
from doom_hrl_envs.core.registration import ENVS

# A job's labels for an episode, then those of these facts that its game has, then an observer's.
Episode = dict[str, Any]
_FACTS = (
    "hero", "opponent_hero", "side", "opponent", "outcome", "seconds", "kills", "deaths",
    "last_hits", "skill_hits", "combos", "gold", "level", "subgoals", "subgoals_total",
    "camps", "objectives",
)  # fmt: skip
# Where another env's `RecordEpisodeStatistics` reports, apart from any that it has of its own.
STATISTICS = "stardoom_episode"


class Plan(NamedTuple):
    """An episode's seed, for both env and agent, and its reset options."""

    seed: int
    options: dict[str, Any]


class Job(NamedTuple):
    """Episodes of one env. `labels` name each, and `slots` play side by side; 0 means all."""

    env: str
    arguments: Mapping[str, Any]
    plans: Sequence[Plan]
    labels: Sequence[Episode]
    slots: int = 0


def episode_record(info: Mapping[str, Any], slot: int) -> Episode:
    """The facts of the episode that has just ended in a slot, from a vector env's `info`."""
    last = info.get("final_info", info)
    record = {key: unbatch(last[key], slot) for key in _FACTS if key in last}
    if "achievements" in last and "hero" not in last:
        steps = unbatch(last["achievements"], slot)
        record["achievements"] = {name: step for name, step in steps.items() if step >= 0}
    if STATISTICS in last:
        record["return"] = unbatch(last[STATISTICS]["r"], slot)
    return record


def episode_seed(seed: int, *place: int) -> int:
    """A seed of its own for each place in a protocol, such as (map, repeat)."""
    return int(np.random.SeedSequence([seed, *place]).generate_state(1)[0])


def plan_maps(count: int, repeats: int, seed: int) -> list[Plan]:
    """`repeats` episodes on each of `count` maps. More repeats leave the earlier ones unchanged."""
    return [
        Plan(episode_seed(seed, index, repeat), {"map": index})
        for index in range(count)
        for repeat in range(repeats)
    ]


class Observer(VectorWrapper):
    """Lies under the agent's own wrappers, and adds facts of its own to each episode's record."""

    def facts(self, slot: int, episode: Episode) -> Episode:
        return {}


class Evaluator:
    """Plays jobs with one agent, and keeps its envs open while the jobs allow it."""

    def __init__(self, agent: Agent, observer: Callable[[VectorEnv], Observer] = Observer) -> None:
        self.agent, self._new_observer = agent, observer
        self._opened: Any = None

    def play(self, job: Job, on_episode: Callable[[], None] = lambda: None) -> list[Episode]:
        """The job's episodes, in its order."""
        played = {}
        for index, episode in self.episodes(job):
            played[index] = episode
            on_episode()
        return [played[index] for index in range(len(job.plans))]

    def episodes(self, job: Job) -> Iterator[tuple[int, Episode]]:
        """Each episode as it ends, with its place in the job."""
        self.open(job)
        for index, slot, info in _run(self.agent, self.envs, job.plans):
            yield index, self.record(job.labels[index], slot, info)

    def record(self, label: Episode, slot: int, info: Mapping[str, Any]) -> Episode:
        """Of the episode that has just ended in a slot."""
        episode = label | episode_record(info, slot)
        return episode | self.observer.facts(slot, episode)

    def close(self) -> None:
        if self._opened:
            self.envs.close()
        self._opened = None

    def open(self, job: Job) -> None:
        """Make the job's envs and attach the agent, unless that is done."""
        wrappers = wrappers_of(self.agent)
        slots = 1 if wrappers else job.slots or len(job.plans)
        if self._opened == (job.env, job.arguments, slots):
            return
        self.close()
        mode: dict[str, Any] = {"autoreset_mode": "disabled"} if job.env in ENVS else {}
        if wrappers:
            bare: Any = OneSlot(gym.make(job.env, **job.arguments))
        else:
            arguments = {**arguments_for(self.agent, job.env), **job.arguments}
            bare = gym.make_vec(job.env, slots, **mode, **arguments)
        self.envs: VectorEnv = bare
        self._opened = (job.env, job.arguments, slots)
        self.observer = self._new_observer(bare)
        given = WrappedSlot(bare, self.observer, wrappers) if wrappers else self.observer
        self.envs = self.agent.attach(given)


def play_job(
    agent: Agent,
    job: Job,
    observer: Callable[[VectorEnv], Observer] = Observer,
    on_episode: Callable[[], None] = lambda: None,
) -> list[Episode]:
    with contextlib.closing(Evaluator(agent, observer)) as evaluator:
        return evaluator.play(job, on_episode)


def run_episodes(
    agent: Agent, envs: VectorEnv, plans: Sequence[Plan]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each plan's index and last `info`. `envs` are from `agent.attach`, and do not autoreset."""
    return ((index, unbatch(info, slot)) for index, slot, info in _run(agent, envs, plans))


class Slots:
    """Episodes side by side in attached envs. `busy` maps each slot in use to its episode's key."""

    def __init__(self, agent: Agent, envs: VectorEnv) -> None:
        self._agent, self._envs = agent, envs
        self._plans: list[Plan] = []
        self.busy: dict[int, Any] = {}

    @property
    def free(self) -> list[int]:
        return [slot for slot in range(self._envs.num_envs) if slot not in self.busy]

    def start(self, plans: Mapping[Any, Plan]) -> None:
        """At most one for each free slot, by its key."""
        # The first reset must start every env; those left over repeat the first plan, unscored.
        mask = np.full(self._envs.num_envs, not self._plans)
        self._plans = chosen = self._plans or [next(iter(plans.values()))] * len(mask)
        for slot, (key, plan) in zip(self.free, plans.items(), strict=False):
            self.busy[slot], chosen[slot], mask[slot] = key, plan, True
        options = {name: [plan.options[name] for plan in chosen] for name in chosen[0].options}
        seeds: Any = [plan.seed for plan in chosen]
        self._seen = self._envs.reset(seed=seeds, options=options | {"reset_mask": mask})
        for slot in np.flatnonzero(mask).tolist():
            self._agent.begin(slot, seeds[slot])

    def advance(self) -> list[tuple[Any, int, dict[str, Any]]]:
        """Play until some episodes end. Returns each one's key and slot, and the batch's `info`."""
        ended: list[int] = []
        while not ended:
            actions = self._agent.act(*self._seen)
            observations, _, terminated, truncated, infos = self._envs.step(actions)
            self._seen = observations, infos
            ended = [n for n in np.flatnonzero(terminated | truncated).tolist() if n in self.busy]
        return [(self.busy.pop(slot), slot, infos) for slot in ended]


def _run(
    agent: Agent, envs: VectorEnv, plans: Sequence[Plan]
) -> Iterator[tuple[int, int, dict[str, Any]]]:
    slots, waiting = Slots(agent, envs), enumerate(plans)
    while (starting := dict(itertools.islice(waiting, len(slots.free)))) or slots.busy:
        if starting:
            slots.start(starting)
        yield from slots.advance()
