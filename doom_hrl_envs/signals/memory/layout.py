"""The named layout of `obs["memory"]`. Every entry lies between -1 and 1."""

import math

import numpy as np

# The egocentric map is in blocks of 64 units. Row 0 lies ahead, and column 0 to the left.
MAP_SIDE = 9
MAP_CHANNELS = ("seen", "blocked", "visited", "candidates")
KINDS = ("frontier", "key", "switch", "lock", "exit", "health", "weapon", "supply")
FRONTIER, KEY, SWITCH, LOCK, EXIT, HEALTH, WEAPON, SUPPLY = range(len(KINDS))
FRONTIERS = 5
# The kind of each row of `candidates`: the best frontiers, and then the nearest of each other kind.
CANDIDATES = (KINDS[0],) * FRONTIERS + KINDS[1:]
# Two more choices of a target.
KEEP, NO_TARGET = len(CANDIDATES), -1
COLUMNS = (
    "present", "route_ahead", "route_right", "nearness", "line_ahead", "line_right",
    "width", "unseen", "is_door", "failures",
)  # fmt: skip
(
    PRESENT, ROUTE_AHEAD, ROUTE_RIGHT, NEARNESS, LINE_AHEAD, LINE_RIGHT,
    WIDTH, UNSEEN, IS_DOOR, FAILURES,
) = range(len(COLUMNS))  # fmt: skip
# A walk of length d enters as its nearness, HALF_NEAR / (HALF_NEAR + d).
HALF_NEAR = 512.0
POSITION_SCALE, PROGRESS_SCALE = 8192.0, 64.0

# name -> (shape, meaning)
FIELDS = {
    "map": ((len(MAP_CHANNELS), MAP_SIDE, MAP_SIDE), "the surroundings, with the player facing up"),
    "candidates": ((len(CANDIDATES), len(COLUMNS)), "places to go, a row each"),
    "target": ((len(COLUMNS),), "the chosen one, as such a row"),
    "target_kind": ((len(KINDS),), "its kind, one-hot"),
    "target_route": ((4,), "which way its route leads 40 and 140 units on, as (ahead, right)"),
    "progress": ((1,), "by how much the last step shortened that route, in units / 64"),
    "reached": ((1,), "1 if the last step reached, took or worked the target"),
    "news": ((1,), "1 if the list has just gained a key, switch, lock or exit"),
    "position": ((2,), "ahead and to the left of the start, in units / 8,192"),
    "heading": ((2,), "the cosine and sine of the turn to the left since the start"),
}
RECORD = np.dtype([(name, "f4", shape) for name, (shape, _) in FIELDS.items()])
_ENDS = np.cumsum([math.prod(shape) for shape, _ in FIELDS.values()]).tolist()
SLICES = {name: slice(*span) for name, *span in zip(FIELDS, [0, *_ENDS], _ENDS, strict=False)}
SIZE: int = _ENDS[-1]


def memory_field(memory: np.ndarray, name: str) -> np.ndarray:
    """One field of `obs["memory"]`.

    Args:
        memory: One vector or a batch, [..., 473], as an array or a tensor.
        name: A key of `FIELDS`.

    Returns:
        The field, [..., its shape].

    Example:
        >>> memory_field(np.zeros((5, SIZE)), "candidates").shape
        (5, 12, 10)
    """
    return memory[..., SLICES[name]].reshape(*memory.shape[:-1], *FIELDS[name][0])
