"""`stardoom record`: an agent's episodes as a Minari data set."""

import contextlib
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from doom_hrl_envs import __version__
from doom_hrl_envs.agents.evaluation.episodes import (
    Episode,
    Evaluator,
    Job,
    Observer,
    Plan,
    episode_seed,
)
from doom_hrl_envs.agents.evaluation.jobs import match_job
from doom_hrl_envs.agents.policies.moba_opponent import load_any_opponent
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.benchmarks.evaluation.worker import repeatable
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.batching import concatenate, map_arrays
from doom_hrl_envs.core.files import exclusive_folder, require_unused
from doom_hrl_envs.core.progress import progress_bar
from doom_hrl_envs.core.registration import MOBA_IDS

with checks.needs_extra("datasets", "recording"):
    import h5py  # noqa: F401
    import minari
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_storage import MinariStorage

FORMAT, VERSION = "stardoom-recording", 1
MAX_EPISODES = 100_000


class _Recorder(Observer):
    """Adds `buffer`: the bare env's observations and buttons, as Minari takes them."""

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        observations, info = self.env.reset(seed=seed, options=options)
        self._observations, self._steps = [map_arrays(np.copy, observations)], list[Any]()
        return observations, info

    def step(self, actions: Any) -> Any:
        stepped = self.env.step(actions)
        self._observations.append(map_arrays(np.copy, stepped[0]))
        self._steps.append((np.array(actions, np.int8), *map(np.copy, stepped[1:4])))
        return stepped

    def facts(self, slot: int, episode: Episode) -> Episode:
        names = ("actions", "rewards", "terminations", "truncations")
        columns = dict(zip(names, concatenate(self._steps), strict=True))
        observations = concatenate(self._observations)
        seed, options = episode["plan"]
        return {"buffer": EpisodeBuffer(None, seed, options, observations, infos={}, **columns)}


def record(
    agent: Agent, name: str, env_id: str, out: Path, *, episodes: int, seed: int, **arguments: Any
) -> int:
    """Maps, or heroes and sides, take turns. Returns the number of steps."""
    checks.whole_number("episodes", episodes, 1, MAX_EPISODES)
    require_unused(out)
    # Minari keeps the env's arguments as JSON.
    arguments = {k: str(v.absolute()) if isinstance(v, Path) else v for k, v in arguments.items()}
    if "opponent" in arguments:
        arguments["opponent"] = load_any_opponent(arguments["opponent"])
    # An env with an agent for its opponent cannot be made again from JSON.
    has_spec = isinstance(arguments.get("opponent", ""), str)
    with contextlib.ExitStack() as stack:
        stack.enter_context(repeatable(seed))
        single = stack.enter_context(gym.make(env_id, **arguments))
        plans = _plans(single, arguments, episodes, seed)
        job = Job(env_id, arguments, plans, [{"plan": plan} for plan in plans], slots=1)
        evaluator = stack.enter_context(contextlib.closing(Evaluator(agent, _Recorder)))
        evaluator.open(job)
        stack.enter_context(exclusive_folder(out))
        # Minari measures a data set wrongly by a relative path.
        scratch = stack.enter_context(tempfile.TemporaryDirectory("", ".partial-", out.absolute()))
        storage = MinariStorage.new(
            Path(scratch, "data"),
            single.observation_space,
            single.action_space,
            single.spec if has_spec else None,
            # Its default, JPEG, would change the frames.
            jpeg_encoding=False,
        )
        storage.update_metadata(_metadata(name, out))
        with progress_bar("episodes", episodes) as bar:
            for _, episode in evaluator.episodes(job):
                storage.update_episodes([episode["buffer"]])
                bar(advance=1)
        steps = storage.total_steps
        Path(scratch, "data").rename(out / "data")
    return steps


def _plans(env: Any, arguments: dict[str, Any], episodes: int, seed: int) -> Sequence[Plan]:
    if env.spec.id in MOBA_IDS:
        heroes = arguments.get("hero"), arguments.get("opponent_hero")
        return match_job(None, range(episodes), seed, *heroes).plans
    count = len(env.unwrapped.maps)
    return [Plan(episode_seed(seed, number), {"map": number % count}) for number in range(episodes)]


def _metadata(name: str, out: Path) -> dict[str, Any]:
    stem = re.sub(r"[^-\w]", "-", out.resolve().name)
    return {
        "dataset_id": stem if re.search(r"-v\d+$", stem) else f"{stem}-v0",
        "algorithm_name": name,
        "minari_version": minari.__version__,
        "requirements": [f"doom-hrl-envs>={__version__}"],
        "stardoom": {"format": FORMAT, "version": VERSION},
    }
