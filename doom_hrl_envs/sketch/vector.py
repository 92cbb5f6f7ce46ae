"""The sketch as a native vector env."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.core import batching, checks
from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.core.contract import EVENTS
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.machine import core_count
from doom_hrl_envs.core.screen import RENDER_MODES, Screen
from doom_hrl_envs.core.threads import run_together
from doom_hrl_envs.core.vector_env import NativeVectorEnv
from doom_hrl_envs.doom.engine.engine import TICS_PER_SECOND
from doom_hrl_envs.doom.game import REWARDS, DoomSettings, draw_episode, make_settings
from doom_hrl_envs.doom.level.arrays import has_route
from doom_hrl_envs.doom.level.scenarios import USES, no_start_error, scenario_starts
from doom_hrl_envs.doom.maps.unlocks import subgoal_info
from doom_hrl_envs.doom.sensors.encoder import COUNT_NAMES, awareness_info
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.tally import Tally
from doom_hrl_envs.sketch.atlas import build_atlas
from doom_hrl_envs.sketch.episodes import (
    LOOK,
    POINT,
    SETTINGS,
    SKIP,
    SLOT,
    START,
    STEP,
    Outputs,
    run_slots,
)
from doom_hrl_envs.sketch.render import draw_slot
from doom_hrl_envs.sketch.world import DEATH, EXIT, OUTCOMES, RUNNING, TIMEOUT

MAX_ENVS = 32_768
# Below this share, handing slots to another thread costs more than it saves.
_MIN_SLOTS_PER_THREAD = 48
_REWARD_OF_OUTCOME = np.array([REWARDS[name] for name in OUTCOMES])


class SketchVectorEnv(NativeVectorEnv):
    """Many of `SketchEnv` in one compiled call. It takes that env's arguments too.

    Args:
        num_envs: At most 32,768.
        autoreset_mode: "next_step", "same_step" or "disabled".
        max_episode_steps: Truncates as Gymnasium's `TimeLimit` does.
        threads: By default, one for each core.
    """

    metadata = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": TICS_PER_SECOND / 4,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }
    action_layout = DOOM_ACTIONS
    awareness_source, knows_route = "engine", True

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        threads: int | None = None,
        render_mode: str | None = None,
        mirror: float = 0.0,
        random_start: float = 0.0,
        monster_strength: tuple[float, float] = (1.0, 1.0),
        noise: float = 0.0,
        misses: float = 0.0,
        depth: bool = True,
        exit_labels: bool = True,
        awareness_version: int = 1,
        **arguments: Any,
    ) -> None:
        num_envs = checks.whole_number("num_envs", num_envs, 1, MAX_ENVS)
        super().__init__(num_envs, autoreset_mode, max_episode_steps)
        self.awareness_version = checks.one_of(
            "awareness_version", awareness_version, layout.VERSIONS
        )
        threads = core_count() if threads is None else threads
        threads = min(checks.whole_number("threads", threads, 1), num_envs // _MIN_SLOTS_PER_THREAD)
        self._bounds = np.linspace(0, num_envs, max(threads, 1) + 1).astype(int).tolist()
        self.settings = settings = make_settings(**arguments)
        self._settings_record = _settings_record(settings, monster_strength, depth, exit_labels)
        chances = {"mirror": mirror, "random_start": random_start, "noise": noise, "misses": misses}
        for name, chance in chances.items():
            self._settings_record[name] = checks.number(name, chance, 0, 1)
        fps = TICS_PER_SECOND / settings.frame_skip
        self.metadata = self.metadata | {"render_fps": fps}
        self.render_mode = render_mode
        self._screen = Screen(render_mode, fps)

        self.maps = settings.maps
        self._names = np.array([game_map.name for game_map in self.maps], object)
        self._atlas = build_atlas(self.maps, settings.skill)
        self._needed = np.bitwise_or.reduce(self._atlas.arrays.frame["plan"], axis=1)
        levels = map(self._atlas.level, range(len(self.maps)))
        self._playable = np.flatnonzero(
            [len(scenario_starts(level, settings.scenario, settings.skill)) for level in levels]
        )
        if not len(self._playable):
            raise no_start_error(settings.scenario)

        self.single_observation_space = gym.spaces.Dict(
            awareness=layout.space(settings.is_quest), status=settings.status_space()
        )
        self.single_action_space = DOOM_ACTIONS.space()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.slots = np.zeros(num_envs, SLOT)
        self.events = np.zeros(num_envs, EVENTS)
        self.episode_seed = np.full(num_envs, -1)
        self._tally: Tally | None = None
        self._no_buttons = np.zeros(self.action_space.shape or (), np.int8)

    @property
    def path_distance(self) -> np.ndarray:
        """Each player's shortest walk to the exit. Privileged, like `events`."""
        return self.slots["route"]["distance"].astype(np.float32)

    @property
    def path_direction(self) -> np.ndarray:
        """Which way that walk leads, as (ahead, right). Privileged."""
        if self.episode_seed.min() >= 0:
            self._run(np.full(self.num_envs, POINT), self._no_buttons)
        return self.slots["route"]["direction"].copy()

    def get_tally(self) -> Tally:
        """For our wrappers. It is kept from the first call on."""
        if self._tally is None:
            self._tally = Tally(self.num_envs, layout.size(self.settings.is_quest))
            self._tally.routeless |= {
                game_map.name
                for index, game_map in enumerate(self.maps)
                if game_map.file and not has_route(self._atlas.level(index))
            }
        return self._tally

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        with self._resetting(seed, options) as mask:
            options = checks.reset_options(options, "map", "reset_mask")
            batching.reseed(self.rngs, seed, mask)
            self._draw(mask, batching.per_env("options['map']", options.get("map"), self.num_envs))
            return self._report(self._run(np.where(mask, START, LOOK), self._no_buttons))

    def step(
        self, actions: Any
    ) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        buttons = np.ascontiguousarray(DOOM_ACTIONS.check(actions, (self.num_envs,)))
        self._require_start()
        was_over, is_last = self._begin_step()
        restarts = self._autoreset is AutoresetMode.NEXT_STEP
        if restarts:
            self._draw(was_over)
        out = self._run(np.where(was_over, START if restarts else LOOK, STEP), buttons)
        self.events = out.events
        if self._tally:
            self._tally.add_step(_observations(out)["awareness"], out.events)
        outcomes = np.where(was_over, RUNNING, self.slots["world"]["outcome"])
        rewards = _REWARD_OF_OUTCOME[outcomes] + REWARDS["death"] * out.deaths
        terminated = (outcomes == EXIT) | (outcomes == DEATH)
        truncated = (outcomes == TIMEOUT) | is_last
        self._end_step(was_over, ended := terminated | truncated)
        finals: dict[str, Any] = {}
        if self._autoreset is AutoresetMode.SAME_STEP and ended.any():
            batching.add_finals(finals, ended, _observations(out), self._columns(out))
            out = Outputs(*(array.copy() for array in out))
            out.vectors[ended] = out.counts[ended] = 0
            out.quests[ended[: len(out.quests)]] = 0
            self._draw(ended)
            self._run(np.where(ended, START, SKIP), buttons, out)
        observations, info = self._report(out)
        return observations, rewards, terminated, truncated, info | finals

    def render(self) -> Any:
        self._require_start()
        return self._screen.present(
            [draw_slot(slot, self.maps[slot["map"]]) for slot in self.slots]
        )

    def close_extras(self, **_: Any) -> None:
        self._screen.close()

    def _require_start(self) -> None:
        if self.episode_seed.min() < 0:
            raise gym.error.ResetNeeded("no episode is running; call reset() first")

    def _draw(self, mask: np.ndarray, choices: list[Any] | None = None) -> None:
        slots = np.flatnonzero(mask).tolist()
        # All are drawn first, so that a bad choice changes no env.
        drawn = [draw_episode(self.maps, self.rngs[n], choices and choices[n]) for n in slots]
        for slot, (index, seed) in zip(slots, drawn, strict=True):
            # As in the engine, a map with no start for the scenario passes it on to the next.
            index = self._playable[np.searchsorted(self._playable, index) % len(self._playable)]
            self.slots["map"][slot] = index
            self.slots["seed"][slot] = self.episode_seed[slot] = seed

    def _run(self, orders: np.ndarray, buttons: np.ndarray, out: Outputs | None = None) -> Outputs:
        self._require_start()
        count = self.num_envs
        out = out or Outputs(
            np.zeros(count, layout.RECORD),
            np.zeros(count * self.settings.is_quest, layout.QUEST_RECORD),
            np.zeros((count, 4), np.float32),
            np.zeros((count, len(COUNT_NAMES)), np.int64),
            np.zeros(count, EVENTS),
            np.zeros(count, bool),
        )
        arguments = (self.slots, orders, buttons, self._settings_record, *self._atlas, out)
        # Slots on one map go together, while the map is in the processor's cache.
        by_map = np.argsort(self.slots["map"])
        shares = (by_map[first:last] for first, last in itertools.pairwise(self._bounds))
        run_together([functools.partial(run_slots, *arguments, share) for share in shares])
        return out

    def _columns(self, out: Outputs) -> dict[str, Any]:
        worlds = self.slots["world"]
        columns = {
            "outcome": OUTCOMES[worlds["outcome"]],
            "map": self._names[self.slots["map"]],
            "seconds": worlds["tic"] / TICS_PER_SECOND,
            "kills": worlds["kills"].astype(np.int64),
            "awareness": awareness_info(_vectors(out), out.counts),
        }
        if self.settings.is_quest:
            needed = self._needed[self.slots["map"]]
            columns |= subgoal_info(needed, worlds["unlocks"], worlds["outcome"] == EXIT)
        return columns

    def _report(self, out: Outputs) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        everyone = np.ones(self.num_envs, bool)
        observations = _observations(out)
        if self._tally:
            self._tally.see(observations["awareness"])
        return observations, batching.with_masks(self._columns(out), everyone)


def _vectors(out: Outputs) -> np.ndarray:
    return out.vectors.view(np.float32).reshape(-1, layout.SIZE)


def _observations(out: Outputs) -> dict[str, np.ndarray]:
    if not len(out.quests):
        return {"awareness": _vectors(out), "status": out.status}
    quests = out.quests.view(np.float32).reshape(len(out.quests), -1)
    return {
        "awareness": np.hstack([_vectors(out), quests]),
        "status": np.hstack([out.status, out.quests["held"]]),
    }


def _settings_record(
    settings: DoomSettings, strength: Any, depth: bool, exit_labels: bool
) -> np.ndarray:
    if not isinstance(strength, list | tuple) or len(strength) != 2:
        raise InputError(f"monster_strength must be a pair (lowest, highest); got {strength!r}")
    record = np.zeros(1, SETTINGS)
    for name in ("skill", "frame_skip", "tic_limit", "restarts_on_death"):
        record[name] = getattr(settings, name)
    record["start_use"] = USES[settings.scenario]
    record["weakest"] = checks.number("monster_strength[0]", strength[0], 0, 100)
    record["strongest"] = checks.number("monster_strength[1]", strength[1], strength[0], 100)
    record["depth"] = checks.one_of("depth", depth, (True, False))
    record["exit_labels"] = checks.one_of("exit_labels", exit_labels, (True, False))
    return record
