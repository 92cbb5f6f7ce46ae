"""What a manager chooses, and how that reaches the workers. Training and playing share it."""

from typing import Any, NamedTuple

import numpy as np

from doom_hrl_envs.core.actions import ATTACK, USE
from doom_hrl_envs.signals import conditions
from doom_hrl_envs.signals import layout as awareness
from doom_hrl_envs.signals.memory import layout
from doom_hrl_envs.signals.memory.layout import KEEP, memory_field


class Method(NamedTuple):
    """`choices` are the manager's first head: targets, or options with their own rewards."""

    has_targets: bool
    choices: int
    lengths: tuple[int, ...]
    is_learned: bool = True


SOL_OPTIONS = ("explore", "fight", "collect", "unlock")
METHODS = {
    "frontier": Method(True, KEEP + 1, (24,), is_learned=False),
    "starnet-memory": Method(True, KEEP + 1, (8, 24, 64)),
    "sol": Method(False, len(SOL_OPTIONS), (4, 16, 64)),
    "ppo-memory": Method(False, 0, (), is_learned=False),
}
# Motion always acts. Bit 0 of a choice of workers turns attack off, and bit 1 turns tool off.
WORKER_SETS = ("motion+attack+tool", "motion+tool", "motion+attack", "motion")
CHOICE, WORKERS, LENGTH = range(3)
_OPTION_INPUTS = 4
_TARGET = slice(layout.SLICES["target"].start, layout.SLICES["target_route"].stop)
_PLACES = slice(layout.SLICES["candidates"].start, _TARGET.stop)
_SURROUNDINGS = slice(layout.SLICES["candidates"].stop)
MANAGER_INPUTS = awareness.SIZE_2 + _PLACES.stop - _PLACES.start
# The script's order of the candidates, and the longest walk that it takes for each, in units.
_SCRIPT = {"exit": np.inf, "weapon": 700, "health": 900, "supply": 500}
_SCRIPT |= dict.fromkeys(("key", "switch", "lock", "frontier"), np.inf)
_ROWS = np.array([layout.CANDIDATES.index(kind) for kind in _SCRIPT])
_LEAST_NEARNESS = layout.HALF_NEAR / (layout.HALF_NEAR + np.array(list(_SCRIPT.values())))
_HURT, _LOW_ON_AMMUNITION, _CLOSE_BY = 70 / 200, 0.5, layout.HALF_NEAR / (layout.HALF_NEAR + 128)


def head_sizes(method: Method) -> list[int]:
    return [method.choices, len(WORKER_SETS) if method.has_targets else 1, len(method.lengths)]


def input_size(method: Method) -> int:
    own = _TARGET if method.has_targets else _SURROUNDINGS
    return awareness.SIZE_2 + own.stop - (own.start or 0) + _OPTION_INPUTS


def scripted_choices(vectors: np.ndarray, memory: np.ndarray) -> np.ndarray:
    """The exit; else an item that is needed and near; else a key, a switch, a lock or a frontier.

    It keeps to a target of the kind that it would choose.
    """
    nearness = memory_field(memory, "candidates")[:, _ROWS, layout.NEARNESS]
    health, _, ammunition = awareness.field(vectors, "status").T
    least = np.tile(_LEAST_NEARNESS, (len(vectors), 1))
    least[health >= _HURT, 2] = least[ammunition >= _LOW_ON_AMMUNITION, 3] = _CLOSE_BY
    is_wanted = nearness > least
    rows = _ROWS[is_wanted.argmax(1)]
    kinds = np.maximum(rows - layout.FRONTIERS + 1, 0)
    is_kept = memory_field(memory, "target_kind")[np.arange(len(rows)), kinds] > 0
    return np.where(is_kept | ~is_wanted.any(1), KEEP, rows)


class RunningOptions:
    """Each env's option. `envs` must have `SpatialMemory`'s `set_target`."""

    def __init__(self, method: Method, envs: Any) -> None:
        self.method, self._envs = method, envs
        self.decisions = np.zeros((envs.num_envs, 3), np.int64)
        self._steps_left = np.zeros(envs.num_envs, np.int64)
        self._had_reason = np.zeros((envs.num_envs, 2), bool)

    def restart(self, slots: Any) -> None:
        self._steps_left[slots] = 0

    def due(self, observations: Any) -> np.ndarray:
        """The envs whose option has ended: by its length, with its target, by news of a key or
        the like, or as a worker that is off has a new reason to act."""
        is_due = (self._steps_left <= 0) & (self.method.choices > 0)
        if self.method.has_targets:
            memory = observations["memory"]
            has_none = memory_field(memory, "target")[:, layout.PRESENT] == 0
            is_due |= has_none & memory_field(memory, "candidates")[..., layout.PRESENT].any(1)
            is_due |= memory_field(memory, "news")[:, 0] > 0
            has_reason = conditions.reasons(observations["awareness"])[:, 1:3]
            is_due |= (has_reason & ~self._had_reason & self.idle_workers()).any(1)
        return is_due

    def masks(self, memory: np.ndarray) -> np.ndarray:
        """The choices that are open, over all the manager's heads."""
        masks = np.ones((len(memory), sum(head_sizes(self.method))), bool)
        if self.method.has_targets:
            masks[:, :KEEP] = memory_field(memory, "candidates")[..., layout.PRESENT] > 0
            has_target = memory_field(memory, "target")[:, layout.PRESENT] > 0
            masks[:, KEEP] = has_target | ~masks[:, :KEEP].any(1)
        return masks

    def begin_step(self, observations: Any, slots: np.ndarray, decisions: np.ndarray) -> np.ndarray:
        """Start the `decisions`, [slots, 3]. Returns the workers' inputs."""
        memory = observations["memory"]
        self.decisions[slots] = decisions
        self._steps_left[slots] = np.array(self.method.lengths, int)[decisions[:, LENGTH]]
        self._steps_left -= 1
        if self.method.has_targets:
            self._had_reason = conditions.reasons(observations["awareness"])[:, 1:3]
            if len(slots):
                choices = np.full(len(memory), KEEP)
                choices[slots] = decisions[:, CHOICE]
                memory = self._envs.set_target(choices)
        self.memory = memory
        return self.inputs(observations["awareness"], memory, slice(None))

    def inputs(self, vectors: np.ndarray, memory: np.ndarray, slots: Any) -> np.ndarray:
        has_targets = self.method.has_targets
        option = np.eye(_OPTION_INPUTS, dtype=np.float32)[self.decisions[slots, int(has_targets)]]
        return np.hstack([vectors, memory[:, _TARGET if has_targets else _SURROUNDINGS], option])

    def idle_workers(self) -> np.ndarray:
        """Whether attack and tool are off, [N, 2]."""
        return self.decisions[:, WORKERS, None] >> np.arange(2) & 1 == 1

    def pressed(self, buttons: np.ndarray) -> np.ndarray:
        buttons[:, [ATTACK, USE]] *= ~self.idle_workers()
        return buttons

    def labels(self) -> list[str]:
        if not self.method.has_targets:
            return [SOL_OPTIONS[choice] for choice in self.decisions[:, CHOICE]]
        kinds = memory_field(self.memory, "target_kind")
        return [
            f"{layout.KINDS[kind.argmax()] if kind.any() else 'nowhere'}: {WORKER_SETS[workers]}"
            for kind, workers in zip(kinds, self.decisions[:, WORKERS], strict=True)
        ]


def manager_inputs(vectors: np.ndarray, memory: np.ndarray) -> np.ndarray:
    return np.hstack([vectors, memory[:, _PLACES]])
