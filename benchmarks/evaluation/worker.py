"""Playing a protocol's jobs, in whichever process is asked to."""

import contextlib
import functools
import random
import sys
import traceback
from collections.abc import Iterator
from typing import Any

import numpy as np

from doom_hrl_envs.agents.evaluation.episodes import Evaluator, Job
from doom_hrl_envs.agents.loading import load_agent
from doom_hrl_envs.agents.policies.adapters import FunctionAgent
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.benchmarks.evaluation.traces import BenchmarkTrace
from doom_hrl_envs.core.errors import RunError, StarDoomError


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
        is_open = False
        try:
            with repeatable(job.plans[0].seed):
                if isinstance(self._agent, str):
                    self._agent = load_agent(self._agent)
                new_trace = functools.partial(BenchmarkTrace, agent=self._agent)
                self._evaluator = evaluator = self._evaluator or Evaluator(self._agent, new_trace)
                evaluator.open(job)
                is_open = True
                episodes, trace = evaluator.play(job), evaluator.observer
                assert isinstance(trace, BenchmarkTrace)
                return {"reads": trace.reads(evaluator.envs), "episodes": episodes}
        except Exception as error:
            self.close()
            if isinstance(error, StarDoomError) and not is_open:  # an agent for another env
                raise
            slot = self._agent.busy_slot if isinstance(self._agent, FunctionAgent) else None
            raise AgentError(_describe(error, job, slot)) from None

    def close(self) -> None:
        if self._evaluator:
            self._evaluator.close()
        self._evaluator = None


@contextlib.contextmanager
def repeatable(seed: int) -> Iterator[None]:
    """Seed the global generators, which many policies draw from, and keep torch to one thread."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed % 2**32)
        if torch := sys.modules.get("torch"):
            stack.enter_context(torch.random.fork_rng(devices=[]))
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.manual_seed(seed % 2**63)
            torch.set_num_threads(1)
        yield


def _describe(error: Exception, job: Job, slot: int | None) -> str:
    labels = job.labels if slot is None else job.labels[slot:][:1]
    facts = ", ".join(f"{key} {value}" for key, value in labels[0].items() if key != "sha256")
    others = f", or one of the {len(labels) - 1} beside it" if len(labels) > 1 else ""
    if isinstance(error, StarDoomError):
        return f"the agent failed in the episode with {facts}{others}: {error}"
    trace = "".join(traceback.format_exception(error)).rstrip()
    return f"the agent failed in the episode with {facts}{others}:\n{trace}"
