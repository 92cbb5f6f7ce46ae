"""What a score's episode record holds beyond the game's own facts."""

import zlib
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.evaluation.episodes import Episode, Observer
from doom_hrl_envs.agents.evaluation.single_envs import OneSlot
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.benchmarks.evaluation.option_runs import encoded
from doom_hrl_envs.core.batching import reset_mask
from doom_hrl_envs.core.errors import UsageError
from doom_hrl_envs.doom.achievements import ACHIEVEMENTS, features_of
from doom_hrl_envs.doom.engine import engine
from doom_hrl_envs.doom.env import DoomEnv, current
from doom_hrl_envs.doom.game import Game
from doom_hrl_envs.doom.maps.mapdata import map_format
from doom_hrl_envs.wrappers.offers import HasAwareness, find, layers

ROUTE_POINTS, _LONGEST_LABEL = 150, 60


def bare_env(envs: VectorEnv) -> Any:
    """Our own vector env under `envs`, or our single env."""
    base = envs.unwrapped
    return base.env.unwrapped if isinstance(base, OneSlot) else base


def games_of(envs: VectorEnv) -> list[Game]:
    """Each slot's ViZDoom game; none in the sketch or the MOBA."""
    bare = bare_env(envs)
    return [bare.game] if isinstance(bare, DoomEnv) else getattr(bare, "games", [])


def labels_of(agent: Agent, slots: int) -> list[str]:
    """Each slot's current option; empty where the agent reports none."""
    if not hasattr(agent, "current_options"):
        return [""] * slots
    labels = agent.current_options()
    if isinstance(labels, str) or len(labels) != slots:
        raise UsageError(f"current_options() must list {slots} labels; got {labels!r}")
    return ["" if label is None else str(label)[:_LONGEST_LABEL] for label in labels]


class Trace(Observer):
    """Adds the agent's `options`, and the achievements that the map offered but were `missed`."""

    def __init__(self, envs: VectorEnv, agent: Agent) -> None:
        super().__init__(envs)
        self._agent, self._bare = agent, bare_env(envs)
        self._runs: list[list[list[Any]]] = [[] for _ in range(self.num_envs)]
        self._maps = {one.sha256: one for one in getattr(self._bare, "maps", ())}

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        for slot in np.flatnonzero(reset_mask(options, self.num_envs)):
            self._runs[slot] = []
        observations, info = self.env.reset(seed=seed, options=options)
        self._is_running = info["outcome"] == "running"
        return observations, info

    def step(self, actions: Any) -> Any:
        if hasattr(self._agent, "current_options"):
            labels = labels_of(self._agent, self.num_envs)
            # Under whole options, the envs whose option has ended stand still.
            moves = self._is_running & ~getattr(self._bare, "held", np.False_)
            for slot in np.flatnonzero(moves).tolist():
                runs = self._runs[slot]
                if not runs or runs[-1][0] != labels[slot]:
                    runs.append([labels[slot], 0])
                runs[-1][1] += 1
        stepped = self.env.step(actions)
        self._is_running = stepped[4]["outcome"] == "running"
        return stepped

    def facts(self, slot: int, episode: Episode) -> Episode:
        facts = self.env.facts(slot, episode) if isinstance(self.env, Observer) else {}
        if "achievements" in episode:
            offered = self._offered(self._maps[episode["sha256"]])
            facts["missed"] = [name for name in offered if name not in episode["achievements"]]
        if any(label for label, _ in self._runs[slot]):
            facts["options"] = encoded([(label or "none", n) for label, n in self._runs[slot]])
        return facts

    def _offered(self, game_map: Any) -> list[str]:
        if map_format(game_map.lumps()) != "Doom":
            return list(ACHIEVEMENTS)
        settings = self._bare.settings
        offered = features_of(game_map).offered(settings.skill, settings.monsters > 0)
        # On every map, so that its rate is the pass rate.
        return list(dict.fromkeys([*offered, "exit"]))


class BenchmarkTrace(Trace):
    """Also a checksum of each slot's buttons, and the route if it failed or has options."""

    def __init__(self, envs: VectorEnv, agent: Agent) -> None:
        super().__init__(envs, agent)
        self._games = games_of(envs)
        self._asked: frozenset[str] | None = None

    def reads(self, envs: VectorEnv) -> str:
        """Judged by what the agent, whose `envs` these are, has asked the engine for."""
        if not self._asked:
            return "pixels" if self._games else "observation"
        # Goals are places, so they tell an agent its own.
        if any(hasattr(type(layer), "compute_reward") for layer in layers(envs)):
            return "map"
        is_awareness = find(envs, HasAwareness) and not self._asked & {"objects", "sectors"}
        return "engine awareness" if is_awareness else "map"

    def facts(self, slot: int, episode: Episode) -> Episode:
        facts = {"actions": f"{self._checksums[slot]:08x}"} | super().facts(slot, episode)
        has_route = self._games and (episode["outcome"] != "exit" or "options" in facts)
        return facts | ({"route": self._route()} if has_route else {})

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        if self._games and self._asked is None:
            self._asked = self._games[0].engine_settings.privileges
            self._games[0].request("pose")
        self._checksums, self._points = [0] * self.num_envs, list[Any]()
        return self._note(super().reset(seed=seed, options=options))

    def step(self, actions: Any) -> Any:
        stepped = super().step(actions)
        rows = np.ascontiguousarray(actions, np.int8)
        self._checksums = list(map(zlib.crc32, rows, self._checksums))
        return self._note(stepped)

    def _route(self) -> str:
        """Points evenly spaced in time, from the first to the last, as "x,y x,y"."""
        places = np.unique(np.linspace(0, len(self._points) - 1, ROUTE_POINTS).round())
        return " ".join("{:.0f},{:.0f}".format(*self._points[int(place)]) for place in places)

    def _note(self, result: Any) -> Any:
        if self._games:
            self._points.append(current(self._games[0]).variables[engine.X : engine.Y + 1])
        return result
