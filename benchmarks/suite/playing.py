"""Playing a protocol's jobs, in whichever process is asked to."""

import contextlib
import random
import sys
import traceback
import zlib
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs.agents.episodes import run_episodes
from doom_hrl_envs.agents.loading import load_agent
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.scores import facts_of
from doom_hrl_envs.benchmarks.suite.protocols import Job
from doom_hrl_envs.doom import engine
from doom_hrl_envs.registration import MOBA_ID
from doom_hrl_envs.wrappers.stack import find_attribute

_MOBA_FACTS = ("outcome", "seconds", "kills", "deaths", "last_hits", "combos")
_ROUTE_POINTS = 150


class AgentError(RuntimeError):
    """Playing an episode raised. The message names the episode, and has the traceback."""


class Player:
    """`agent` is an `Agent` or a built-in name. It keeps one env open from job to job."""

    def __init__(self, agent: Agent | str) -> None:
        self._agent: Any = agent
        self._task: Any = None
        self._trace: _Trace | None = None

    def __call__(self, job: Job) -> dict[str, Any]:
        """The job's `episodes`, and what the agent `reads`."""
        try:
            with _repeatable(job.plans[0].seed):
                return self._play(job)
        except Exception as error:
            self.close()
            raise AgentError(
                _describe(error, job, getattr(self._agent, "busy_slot", None))
            ) from None

    def close(self) -> None:
        if self._trace:
            self._trace.close()
        self._task = self._trace = None

    def _play(self, job: Job) -> dict[str, Any]:
        if self._task != (job.env, job.arguments):
            self._open(job)
        assert self._trace
        episodes = list(job.labels)
        for slot, info in run_episodes(self._agent, self._envs, job.plans):
            facts = (
                {key: info[key] for key in _MOBA_FACTS} if job.env == MOBA_ID else facts_of(info)
            )
            facts["actions"] = f"{self._trace.checksums[slot]:08x}"
            if job.env != MOBA_ID and info["outcome"] != "exit":
                facts["route"] = self._trace.route()
            episodes[slot] = episodes[slot] | facts
        return {"reads": self._reads, "episodes": episodes}

    def _open(self, job: Job) -> None:
        self.close()
        if isinstance(self._agent, str):
            self._agent = load_agent(self._agent)
        bare = gym.make_vec(job.env, len(job.plans), autoreset_mode="disabled", **job.arguments)
        self._trace = _Trace(bare)
        self._envs = self._agent.attach(self._trace)
        self._reads, self._task = _reads(self._envs), (job.env, job.arguments)
        self._trace.follow_positions()


class _Trace(VectorWrapper):
    """Under the agent's own wrappers: a checksum of each slot's buttons, and the first's route."""

    def __init__(self, envs: VectorEnv) -> None:
        super().__init__(envs)
        self._games = getattr(envs.unwrapped, "games", [])

    def follow_positions(self) -> None:
        for game in self._games:
            game.request("pose")

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        self.checksums, self._points = [0] * self.num_envs, list[Any]()
        return self._note(self.env.reset(seed=seed, options=options))

    def step(self, actions: Any) -> Any:
        stepped = self.env.step(actions)
        rows = np.ascontiguousarray(actions, np.int8)
        self.checksums = list(map(zlib.crc32, rows, self.checksums))
        return self._note(stepped)

    def route(self) -> str:
        """Evenly spaced points, from the first to the last, as "x,y x,y"."""
        places = np.unique(np.linspace(0, len(self._points) - 1, _ROUTE_POINTS).round())
        return " ".join("{:.0f},{:.0f}".format(*self._points[int(place)]) for place in places)

    def _note(self, result: Any) -> Any:
        if self._games:
            self._points.append(self._games[0].moment.variables[engine.X : engine.Y + 1])
        return result


def _reads(envs: VectorEnv) -> str:
    """Judged by what the agent has asked the engine for."""
    if not hasattr(envs.unwrapped, "games"):
        return "observation"
    asked = envs.unwrapped.games[0].settings.privileges
    if not asked:
        return "pixels"
    is_awareness = find_attribute(envs, "sensing") and not asked & {"objects", "sectors"}
    return "engine awareness" if is_awareness else "map"


@contextlib.contextmanager
def _repeatable(seed: int) -> Iterator[None]:
    """Seed the global generators, which many policies draw from, and keep torch to one thread."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            stack.enter_context(torch.random.fork_rng(devices=[]))
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.manual_seed(seed)
            torch.set_num_threads(1)
        yield


def _describe(error: Exception, job: Job, slot: int | None) -> str:
    labels = job.labels if slot is None else job.labels[slot:][:1]
    facts = ", ".join(f"{key} {value}" for key, value in labels[0].items() if key != "sha256")
    others = f", or one of the {len(labels) - 1} beside it" if len(labels) > 1 else ""
    trace = "".join(traceback.format_exception(error)).rstrip()
    return f"the agent failed in the episode with {facts}{others}:\n{trace}"
