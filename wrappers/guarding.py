"""What the single and the vector `WallDashGuard` share."""

from typing import Any

import numpy as np

from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.guard import GUARD, guard_buttons, restart_guards
from doom_hrl_envs.wrappers.stack import button_layout, require_awareness


class Guards:
    def __init__(self, env: Any, count: int) -> None:
        require_awareness(env, "WallDashGuard")
        button_layout(env, "WallDashGuard")
        self._base, self._tics = env.unwrapped, env.unwrapped.rules.frame_skip
        self._guards = np.zeros(count, GUARD)
        self._vectors = np.zeros((count, layout.SIZE), np.float32)

    def see(self, vectors: np.ndarray, restarted: np.ndarray | None = None) -> None:
        self._vectors[:] = vectors[..., : layout.SIZE]
        if restarted is not None:
            restart_guards(self._guards, restarted, np.atleast_1d(self._base.episode_seed))

    def steer(self, buttons: np.ndarray) -> np.ndarray:
        """Change `buttons`, [N, 7], in place. Returns for which envs it did."""
        is_guarded = np.empty(len(buttons), bool)
        guard_buttons(self._guards, self._vectors, buttons, self._tics, is_guarded)
        return is_guarded
