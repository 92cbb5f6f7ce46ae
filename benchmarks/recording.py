"""`stardoom record`: an agent's episodes as a Minari data set."""

import contextlib
import itertools
import re
import tempfile
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorWrapper

from doom_hrl_envs import __version__, checks
from doom_hrl_envs.agents.episodes import Plan, episode_seed, run_episodes
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.batching import concatenate, map_arrays
from doom_hrl_envs.benchmarks.moba.evaluation import match_options
from doom_hrl_envs.files import exclusive_folder, require_unused
from doom_hrl_envs.moba.catalog import HEROES
from doom_hrl_envs.progress import progress_bar
from doom_hrl_envs.registration import MOBA_ID

with checks.needs_extra("datasets", "recording"):
    import h5py  # noqa: F401
    import minari
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_storage import MinariStorage

FORMAT, VERSION = "stardoom-recording", 1
MAX_EPISODES = 100_000


class _Tape(VectorWrapper):
    """Under the agent's own wrappers, so that it holds the bare env's observations and buttons."""

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        observations, info = self.env.reset(seed=seed, options=options)
        self._observations, self._steps = [map_arrays(np.copy, observations)], list[Any]()
        return observations, info

    def step(self, actions: Any) -> Any:
        stepped = self.env.step(actions)
        self._observations.append(map_arrays(np.copy, stepped[0]))
        self._steps.append((np.array(actions, np.int8), *map(np.copy, stepped[1:4])))
        return stepped

    def episode(self, plan: Plan) -> EpisodeBuffer:
        names = ("actions", "rewards", "terminations", "truncations")
        columns = dict(zip(names, concatenate(self._steps), strict=True))
        observations = concatenate(self._observations)
        return EpisodeBuffer(None, plan.seed, plan.options, observations, infos={}, **columns)


def record(
    agent: Agent, name: str, env_id: str, out: Path, *, episodes: int, seed: int, **arguments: Any
) -> int:
    """Maps, or heroes and sides, take turns. Returns the number of steps."""
    checks.whole_number("episodes", episodes, 1, MAX_EPISODES)
    require_unused(out)
    # Minari keeps the env's arguments as JSON.
    arguments = {k: str(v.absolute()) if isinstance(v, Path) else v for k, v in arguments.items()}
    with contextlib.ExitStack() as stack:
        single = stack.enter_context(gym.make(env_id, **arguments))
        tape = _Tape(gym.make_vec(env_id, 1, autoreset_mode="disabled", **arguments))
        envs = agent.attach(stack.enter_context(contextlib.closing(tape)))
        plans = _plans(single, arguments, episodes, seed)
        stack.enter_context(exclusive_folder(out))
        # Minari measures a data set wrongly by a relative path.
        scratch = stack.enter_context(tempfile.TemporaryDirectory("", ".partial-", out.absolute()))
        storage = MinariStorage.new(
            *(Path(scratch, "data"), single.observation_space, single.action_space, single.spec),
            # Its default, JPEG, would change the frames.
            jpeg_encoding=False,
        )
        storage.update_metadata(_metadata(name, out))
        with progress_bar("episodes", episodes) as bar:
            for index, _ in run_episodes(agent, envs, plans):
                storage.update_episodes([tape.episode(plans[index])])
                bar(advance=1)
        steps = storage.total_steps
        Path(scratch, "data").rename(out / "data")
    return steps


def _plans(env: Any, arguments: dict[str, Any], episodes: int, seed: int) -> list[Plan]:
    if env.spec.id == MOBA_ID:
        pools = ([arguments[k]] if k in arguments else HEROES for k in ("hero", "opponent_hero"))
        pairings: Any = list(itertools.product(*pools))
        options = [match_options(number, pairings) for number in range(episodes)]
    else:
        options = [{"map": number % len(env.unwrapped.maps)} for number in range(episodes)]
    return [Plan(episode_seed(seed, number), own) for number, own in enumerate(options)]


def _metadata(name: str, out: Path) -> dict[str, Any]:
    stem = re.sub(r"[^-\w]", "-", out.resolve().name)
    return {
        "dataset_id": stem if re.search(r"-v\d+$", stem) else f"{stem}-v0",
        "algorithm_name": name,
        "minari_version": minari.__version__,
        "requirements": [f"doom-hrl-envs>={__version__}"],
        "stardoom": {"format": FORMAT, "version": VERSION},
    }
