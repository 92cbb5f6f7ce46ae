"""Playing a protocol's jobs, in whichever process is asked to."""

import contextlib
import random
import sys
import traceback
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.evaluation.episodes import Episode, Evaluator, Job, Observer
from doom_hrl_envs.agents.loading import load_agent
from doom_hrl_envs.agents.policies.adapters import FunctionAgent
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.core.errors import RunError
from doom_hrl_envs.doom.engine import engine
from doom_hrl_envs.doom.env import current
from doom_hrl_envs.doom.vector import DoomVectorEnv
from doom_hrl_envs.wrappers.offers import HasAwareness, find

_ROUTE_POINTS = 150


class AgentError(RunError):
    """Playing an episode raised. The message names the episode, and has the traceback.

    Example:
        >>> from doom_hrl_envs.benchmarks import benchmark
        >>> try:
        ...     benchmark(lambda observation: 1 / 0, "moba", quick=True, workers=1)
        ... except AgentError as error:
        ...     print(str(error).splitlines()[-1])
        ZeroDivisionError: division by zero
    """


class JobPlayer:
    """What each worker process runs. `agent` is an `Agent` or a built-in name."""

    def __init__(self, agent: Agent | str) -> None:
        self._agent = agent
        self._evaluator: Evaluator | None = None

    def __call__(self, job: Job) -> dict[str, Any]:
        """The job's `episodes`, and what the agent `reads`."""
        try:
            with _repeatable(job.plans[0].seed):
                if isinstance(self._agent, str):
                    self._agent = load_agent(self._agent)
                self._evaluator = evaluator = self._evaluator or Evaluator(self._agent, _Trace)
                episodes, trace = evaluator.play(job), evaluator.observer
                assert isinstance(trace, _Trace)
                return {"reads": trace.reads(evaluator.envs), "episodes": episodes}
        except Exception as error:
            self.close()
            slot = self._agent.busy_slot if isinstance(self._agent, FunctionAgent) else None
            raise AgentError(_describe(error, job, slot)) from None

    def close(self) -> None:
        if self._evaluator:
            self._evaluator.close()
        self._evaluator = None


class _Trace(Observer):
    """A checksum of each slot's buttons, and the route of a Doom episode that fails."""

    def __init__(self, envs: VectorEnv) -> None:
        super().__init__(envs)
        self._games = envs.games if isinstance(envs, DoomVectorEnv) else []
        self._asked: frozenset[str] | None = None

    def reads(self, envs: VectorEnv) -> str:
        """Judged by what the agent, whose `envs` these are, has asked the engine for."""
        if not self._asked:
            return "pixels" if self._games else "observation"
        is_awareness = find(envs, HasAwareness) and not self._asked & {"objects", "sectors"}
        return "engine awareness" if is_awareness else "map"

    def facts(self, slot: int, episode: Episode) -> Episode:
        has_failed = self._games and episode["outcome"] != "exit"
        route = {"route": self._route()} if has_failed else {}
        return {"actions": f"{self.checksums[slot]:08x}"} | route

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        if self._games and self._asked is None:
            self._asked = self._games[0].engine_settings.privileges
            self._games[0].request("pose")
        self.checksums, self._points = [0] * self.num_envs, list[Any]()
        return self._note(self.env.reset(seed=seed, options=options))

    def step(self, actions: Any) -> Any:
        stepped = self.env.step(actions)
        rows = np.ascontiguousarray(actions, np.int8)
        self.checksums = list(map(zlib.crc32, rows, self.checksums))
        return self._note(stepped)

    def _route(self) -> str:
        """Evenly spaced points, from the first to the last, as "x,y x,y"."""
        places = np.unique(np.linspace(0, len(self._points) - 1, _ROUTE_POINTS).round())
        return " ".join("{:.0f},{:.0f}".format(*self._points[int(place)]) for place in places)

    def _note(self, result: Any) -> Any:
        if self._games:
            self._points.append(current(self._games[0]).variables[engine.X : engine.Y + 1])
        return result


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
