"""Which options a manager picks in which situations, as a table and a picture."""

import textwrap
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from doom_hrl_envs.agents.evaluation.episodes import play_job
from doom_hrl_envs.agents.evaluation.jobs import map_job
from doom_hrl_envs.agents.protocol import wrappers_of
from doom_hrl_envs.agents.starnet.agent import OPTIONS, StarNetAgent
from doom_hrl_envs.benchmarks.evaluation.traces import labels_of
from doom_hrl_envs.benchmarks.evaluation.worker import repeatable
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import atomic_path
from doom_hrl_envs.core.machine import core_count, describe_machine
from doom_hrl_envs.core.registration import ENVS
from doom_hrl_envs.core.tiers import PAPER_IDS, PAPER_LEVELS
from doom_hrl_envs.doom.sensors.encoder import COUNT_NAMES
from doom_hrl_envs.doom.settings import make_settings
from doom_hrl_envs.signals.rewards import WORKERS
from doom_hrl_envs.wrappers.workers import members_of

FORMAT, VERSION = "stardoom-manager-choices", 1
# What lets each worker after motion start.
_REASONS = ("enemy", "door or switch", "resource")
_MOST_COLUMNS = 10
_CELL, _LABELS, _HEAD = (104, 36), 330, 84
_INK, _FAINT, _FULL = (30, 30, 36), (150, 150, 156), np.array([31, 96, 175])


class _Counter:
    """An agent that counts the other's choices, by the widest option that was available."""

    def __init__(self, agent: StarNetAgent) -> None:
        self._agent, self.begin = agent, agent.begin
        self.counts = np.zeros((OPTIONS, OPTIONS), int)

    def attach(self, envs: Any) -> Any:
        self.envs: Any = self._agent.attach(envs)
        return self.envs

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        options, deciding = self._agent.act(observations, infos), self.envs.deciding
        widest = (self.envs.action_masks() * np.arange(OPTIONS)).max(1)
        np.add.at(self.counts, (widest[deciding], options[deciding]), 1)
        return options


class _LabelCounter:
    """The same for any agent that reports its options, by what was in view at each of its steps."""

    def __init__(self, agent: Any) -> None:
        self._agent, self.begin, self.attach = agent, agent.begin, agent.attach
        self.wrappers = wrappers_of(agent)
        self.situations: dict[str, Counter[str]] = {}

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        actions, seen = self._agent.act(observations, infos), infos.get("awareness")
        for slot, label in enumerate(labels_of(self._agent, len(infos["outcome"]))):
            if label and infos["outcome"][slot] == "running":
                present = [name for name in COUNT_NAMES if seen[name][slot]] if seen else ["any"]
                self.situations.setdefault(", ".join(present) or "nothing", Counter())[label] += 1
        return actions


def count_choices(
    agent: Any, name: str, seed: int, env_id: str | None, **arguments: Any
) -> dict[str, Any]:
    """One episode on each map of the env, by default on those of Levels 1 to 5."""
    refusal = InputError(f"{name} reports no options, so it has no manager to plot")
    if not hasattr(agent, "current_options"):
        raise refusal
    maps = make_settings(
        **(ENVS[env_id][1] if env_id else {"level": PAPER_LEVELS}) | arguments
    ).maps
    arguments = {key: value for key, value in arguments.items() if key not in ("maps", "split")}
    counter = _Counter(agent) if isinstance(agent, StarNetAgent) else _LabelCounter(agent)
    job = map_job(env_id or PAPER_IDS[0], maps, 1, seed, min(core_count(), 16), **arguments)
    with repeatable(seed):
        episodes = len(play_job(counter, job))
    if isinstance(counter, _Counter):
        situations = _by_widest(counter)
    else:
        situations = {key: dict(counts) for key, counts in sorted(counter.situations.items())}
    if not situations:
        raise refusal
    header = {"format": FORMAT, "version": VERSION, "agent": name, "episodes": episodes}
    return header | {"machine": describe_machine(), "situations": situations}


def _by_widest(counter: _Counter) -> dict[str, dict[str, int]]:
    situations = {}
    for widest in np.flatnonzero(counter.counts.any(1)):
        present = np.array(_REASONS)[members_of(widest, len(WORKERS))[1:]]
        counts = zip(counter.envs.trace.names, counter.counts[widest].tolist(), strict=True)
        situations[", ".join(present) or "nothing"] = {
            option: count for number, (option, count) in enumerate(counts) if not number & ~widest
        }
    return situations


def draw_choices(situations: dict[str, dict[str, int]], out: Path) -> None:
    """A row per situation. Rare options, or StarNet's without motion, share the last column."""
    totals = sum(map(Counter, situations.values()), Counter[str]())
    names = list(dict.fromkeys(name for row in situations.values() for name in row))
    if all(set(name.split("+")) <= {*WORKERS, "none"} for name in names):
        moving = (name for name in names if "motion" in name)
        columns = [*sorted(moving, key=lambda name: name.count("+")), "any without+motion"]
    else:
        columns = [*(name for name, _ in totals.most_common(_MOST_COLUMNS)), "any other"]
    size = (_LABELS + _CELL[0] * len(columns) + 8, _HEAD + _CELL[1] * len(situations) + 8)
    image = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(image)
    draw.text((8, _HEAD - 8), "in view (decisions)", _INK, anchor="ls", font_size=15)
    for column, name in enumerate(columns):
        place = (_LABELS + (column + 0.5) * _CELL[0], _HEAD - 6)
        lines = name.replace("+", "\n" if name == columns[-1] else "\n+ ").splitlines()
        text = "\n".join([part for line in lines for part in textwrap.wrap(line, 13)][:4])
        draw.multiline_text(place, text, _INK, anchor="md", align="center", font_size=14)
    for row, (situation, counts) in enumerate(situations.items()):
        total, top = sum(counts.values()), _HEAD + row * _CELL[1]
        draw.text(
            (8, top + _CELL[1] / 2), f"{situation} ({total:,})", _INK, anchor="lm", font_size=15
        )
        still = sum(count for name, count in counts.items() if name not in columns[:-1])
        for column, count in enumerate([*map(counts.get, columns[:-1]), still]):
            left = _LABELS + column * _CELL[0]
            middle = (left + _CELL[0] / 2, top + _CELL[1] / 2)
            if count is None:
                draw.text(middle, "-", _FAINT, anchor="mm", font_size=15)
                continue
            share = count / total
            colour = tuple((240 + share * (_FULL - 240)).astype(int).tolist())
            draw.rectangle((left + 1, top + 1, left + _CELL[0] - 2, top + _CELL[1] - 2), colour)
            ink = "white" if share > 0.55 else _INK
            draw.text(middle, f"{share:.0%}", ink, anchor="mm", font_size=15)
    with atomic_path(out) as scratch:
        image.save(scratch)
