"""The sketch as a native vector env."""

import zlib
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
from doom_hrl_envs.core.threads import share_out
from doom_hrl_envs.core.vector_env import NativeVectorEnv
from doom_hrl_envs.doom import saves
from doom_hrl_envs.doom.achievements import achievement_columns
from doom_hrl_envs.doom.draws import Draw, DrawsEpisodes
from doom_hrl_envs.doom.engine.engine import TICS_PER_SECOND
from doom_hrl_envs.doom.game import REWARDS
from doom_hrl_envs.doom.level.arrays import Level, has_route
from doom_hrl_envs.doom.level.scenarios import USES, no_start_error, scenario_starts
from doom_hrl_envs.doom.maps.unlocks import subgoal_info
from doom_hrl_envs.doom.sensors.encoder import COUNT_NAMES, awareness_info
from doom_hrl_envs.doom.settings import DoomSettings, make_settings
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.tally import Tally
from doom_hrl_envs.sketch.atlas import absent_bodies, build_atlas
from doom_hrl_envs.sketch.episodes import (
    FACTS,
    LOOK,
    SETTINGS,
    SKIP,
    SLOT,
    START,
    STEP,
    Outputs,
    run_slots,
)
from doom_hrl_envs.sketch.render import draw_slot
from doom_hrl_envs.sketch.threats import THREATS, find_threats
from doom_hrl_envs.sketch.world import DEATH, EXIT, OUTCOMES, RUNNING, TIMEOUT

MAX_ENVS = 32_768
# Below this share, handing slots to another thread costs more than it saves.
_MIN_SLOTS_PER_THREAD = 48
_LAYOUT = f"{zlib.crc32(repr(SLOT.descr).encode()):08x}"
_REWARD_OF_OUTCOME = np.array([REWARDS[name] for name in OUTCOMES])


class SketchVectorEnv(DrawsEpisodes, NativeVectorEnv):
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
    action_layout, can_hold = DOOM_ACTIONS, True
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
        self._threads = checks.whole_number("threads", threads, 1)
        self.settings = settings = make_settings(**arguments)
        self._settings_record = _settings_record(settings, monster_strength, depth, exit_labels)
        self._settings_record["version"] = self.awareness_version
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
            awareness=layout.space(settings.is_quest, self.awareness_version),
            status=settings.status_space(),
        )
        self.single_action_space = DOOM_ACTIONS.space()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.slots = np.zeros(num_envs, SLOT)
        self.events = np.zeros(num_envs, EVENTS)
        self.episode_seed = np.full(num_envs, -1)
        # The range from which each episode draws its share of the monsters. A curriculum moves it.
        self.monster_shares = (settings.monsters, settings.monsters)
        self._size = layout.size(settings.is_quest, self.awareness_version)
        self._map_indices = np.zeros(num_envs, np.int64)
        # The FACTS that each env's last step led to, and the same after any reset.
        self._reached = self._facts = np.zeros(num_envs, FACTS)
        self._tally: Tally | None = None
        self._no_buttons = np.zeros(self.action_space.shape or (), np.int8)

    @property
    def path_distance(self) -> np.ndarray:
        """Each player's shortest walk to the exit. Privileged, like `events`."""
        return self._facts["path_distance"].copy()

    @property
    def path_direction(self) -> np.ndarray:
        """Which way that walk leads, as (ahead, right). Privileged."""
        if self.episode_seed.min() >= 0 and not self._settings_record["points"]:
            self._settings_record["points"] = True
            self._run(np.full(self.num_envs, LOOK), self._no_buttons)
        return self._facts["path_direction"].copy()

    def poses(self) -> tuple[np.ndarray, np.ndarray]:
        """Each env's `POSE` after its last step, and after any reset in that step. Privileged."""
        return self._reached["pose"], self._facts["pose"]

    def threats(self) -> np.ndarray:
        """Each env's `THREATS`: the monsters around its player, seen or not. Privileged."""
        self._require_start()
        found = np.zeros(self.num_envs, THREATS)
        find_threats(self.slots, *self._atlas, found)
        return found

    def level(self, index: int) -> Level:
        return self._atlas.level(index)

    def get_tally(self) -> Tally:
        """For our wrappers. It is kept from the first call on."""
        if self._tally is None:
            self._tally = Tally(self.num_envs, self._size)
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
            batching.reseed(self.rngs, seed, mask)
            self._prepare(self._draw_all(self.rngs, mask, options))
            return self._report(self._run(np.where(mask, START, LOOK), self._no_buttons))

    def step(
        self, actions: Any
    ) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        buttons = np.ascontiguousarray(DOOM_ACTIONS.check(actions, (self.num_envs,)))
        self._require_start()
        was_over, is_last = self._begin_step()
        is_live = ~(was_over | self.held)
        orders = np.where(is_live, STEP, LOOK)
        if self._autoreset is AutoresetMode.NEXT_STEP:
            orders[was_over] = START
            self._prepare_next(was_over)
        out = self._run(orders, buttons)
        self.events, self._reached = out.events, out.facts
        if self._tally:
            self._tally.add_step(out.vectors, out.events)
        outcomes = np.where(is_live, out.facts["outcome"], RUNNING)
        rewards = _REWARD_OF_OUTCOME[outcomes] + REWARDS["death"] * out.deaths
        terminated = (outcomes == EXIT) | (outcomes == DEATH)
        truncated = (outcomes == TIMEOUT) | is_last
        self._end_step(was_over, ended := terminated | truncated)
        finals: dict[str, Any] = {}
        if self._autoreset is AutoresetMode.SAME_STEP and ended.any():
            batching.add_finals(finals, ended, _observations(out), self._columns(out))
            out = Outputs(*(_copy(array) for array in out))
            out.vectors[ended] = out.counts[ended] = 0
            self._prepare_next(ended)
            self._run(np.where(ended, START, SKIP), buttons, out)
        observations, info = self._report(out)
        return observations, rewards, terminated, truncated, info | finals

    def get_state(self) -> list[saves.State]:
        """One state for each env, as the single env's."""
        self._require_start()
        rules, rows = self._rules(), self.slots.view(np.uint8).reshape(self.num_envs, -1)
        episodes = ({"slot": row, "checksum": zlib.crc32(row)} for row in map(bytes, rows))
        return [
            saves.pack(rules, self.maps[index], rng, episode)
            for index, rng, episode in zip(self._map_indices, self.rngs, episodes, strict=True)
        ]

    def set_state(self, states: Sequence[saves.State]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Go on from one state for each env. Returns observations and info, as `reset` does."""
        rules = self._rules()
        saved = [saves.unpack(s, rules, self.maps) for s in saves.one_each(states, self.num_envs)]
        # The kernels do not check their indices.
        if any(zlib.crc32(one.episode["slot"]) != one.episode["checksum"] for one in saved):
            raise InputError("the state is damaged: its saved game has changed")
        content = b"".join(one.episode["slot"] for one in saved)
        self.slots.view(np.uint8)[:] = np.frombuffer(content, np.uint8)
        self.slots["map"] = self._map_indices[:] = [one.map for one in saved]
        self.episode_seed[:], self.events = self.slots["seed"], np.zeros(self.num_envs, EVENTS)
        out = self._run(np.full(self.num_envs, LOOK), self._no_buttons)
        is_over = out.facts["outcome"] != RUNNING
        self._note_restored([one.rng for one in saved], self.slots["steps"], is_over)
        return self._report(out)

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

    def _rules(self) -> dict[str, Any]:
        record = self._settings_record[0]
        own = {name: record[name].item() for name in SETTINGS.names or () if name != "points"}
        own["awareness_version"] = own.pop("version")
        return {"game": "the sketch", "layout": _LAYOUT} | self.settings.rules() | own

    def _prepare_next(self, mask: np.ndarray) -> None:
        self._prepare({slot: self._draw(self.rngs[slot]) for slot in np.flatnonzero(mask).tolist()})

    def _prepare(self, draws: dict[int, Draw]) -> None:
        lowest, highest = self.monster_shares
        for number, (index, seed, subgoal) in draws.items():
            # As in the engine, a map with no start for the scenario passes it on to the next.
            if not subgoal:
                index = self._playable[np.searchsorted(self._playable, index) % len(self._playable)]
            slot = self.slots[number]
            slot["map"] = self._map_indices[number] = index
            slot["seed"] = self.episode_seed[number] = seed
            share = lowest + (highest - lowest) * (seed % 101) / 100
            slot["subgoal"], slot["absent"] = subgoal, False
            if share < 1:
                slot["absent"] = absent_bodies(self.level(index), self.settings.skill, share, seed)

    def _run(self, orders: np.ndarray, buttons: np.ndarray, out: Outputs | None = None) -> Outputs:
        self._require_start()
        count, maps = self.num_envs, self._map_indices
        out = out or Outputs(
            np.zeros((count, self._size), np.float32),
            np.zeros(count, FACTS),
            np.zeros((count, 7 if self.settings.is_quest else 4), np.float32),
            np.zeros((count, len(COUNT_NAMES)), np.int64),
            np.zeros(count, EVENTS),
            np.zeros(count, bool),
        )
        arguments = (self.slots, maps, orders, buttons, self._settings_record, *self._atlas, out)
        # Slots on one map go together, while the map is in the processor's cache.
        chosen = np.flatnonzero(orders != SKIP)
        by_map = chosen[np.argsort(maps[chosen])]
        threads = min(self._threads, max(len(chosen) // _MIN_SLOTS_PER_THREAD, 1))
        share_out(lambda part: run_slots(*arguments, by_map[part]), len(chosen), threads)
        self._facts = out.facts
        return out

    def _columns(self, out: Outputs) -> dict[str, Any]:
        facts = out.facts
        columns = {
            "outcome": OUTCOMES[facts["outcome"]],
            "map": self._names[self._map_indices],
            "seconds": facts["tic"] / TICS_PER_SECOND,
            "kills": facts["kills"].copy(),
            "is_success": facts["outcome"] == EXIT,
            "achievements": achievement_columns(facts["achieved_on"]),
            "awareness": awareness_info(out.vectors, out.counts),
        }
        if self.settings.is_quest:
            needed = self._needed[self._map_indices]
            columns |= subgoal_info(needed, facts["pose"]["unlocks"], columns["is_success"])
        return columns

    def _report(self, out: Outputs) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        if self._tally:
            self._tally.see(out.vectors)
        everyone = np.ones(self.num_envs, bool)
        return _observations(out), batching.with_masks(self._columns(out), everyone)


def _observations(out: Outputs) -> dict[str, np.ndarray]:
    return {"awareness": out.vectors, "status": out.status}


def _copy(array: np.ndarray) -> np.ndarray:
    """As bytes, since numpy copies records field by field."""
    return array.view(np.uint8).copy().view(array.dtype)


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
