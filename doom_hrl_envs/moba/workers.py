"""StarNet's workers in the MOBA, and the combined options among which its manager chooses."""

import itertools

import numpy as np

from doom_hrl_envs.moba.controls import MOBA_ACTIONS_V1

# By the sub-task whose reward each one learns from: the subspaces that it controls.
WORKERS = {
    "push": ("what",),
    "retreat": ("move",),
    "fight": ("aim_direction", "aim_distance"),
    "farm": ("target",),
}
MANAGER = len(WORKERS)
# Which workers each option turns on. An aim or a target does nothing without a deed.
OPTIONS = np.array(
    [on for on in itertools.product((False, True), repeat=MANAGER) if on[0] or not any(on[2:])]
)
OPTION_NAMES = [
    "+".join(own[0].split("_")[0] for own in itertools.compress(WORKERS.values(), on)) or "wait"
    for on in OPTIONS
]
# Who chooses each subspace. The item build is the manager's own.
ROLES = np.array(
    [
        next((n for n, own in enumerate(WORKERS.values()) if subspace.name in own), MANAGER)
        for subspace in MOBA_ACTIONS_V1.subspaces
    ]
)
_ACTS = np.column_stack([OPTIONS, np.ones(len(OPTIONS), bool)])[:, ROLES]


def acting(choices: np.ndarray) -> np.ndarray:
    """Whether each subspace's role is on, [N, subspaces]. The manager's choice is the last."""
    return _ACTS[choices[:, -1], : choices.shape[1] - 1]


def carried_out(choices: np.ndarray) -> np.ndarray:
    """The subspaces' choices, with none for a worker that is off."""
    return choices[:, :-1] * acting(choices)
