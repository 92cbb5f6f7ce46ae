"""What the single and the vector `WallDashGuard` share."""

from typing import Any

import numpy as np

from doom_hrl_envs.doom.engine import TICS_PER_SECOND
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.guard import GUARD, guard_buttons, restart_guards
from doom_hrl_envs.wrappers.stack import button_layout, find_shared, refuse_inside, require_arrays
from doom_hrl_envs.wrappers.tallies import read_awareness

_PRESSED = layout.SLICES["last_action"]


class Guards:
    """Call `look` after each reset and step. It reads the awareness at its source."""

    def __init__(self, env: Any, count: int) -> None:
        self._reader = read_awareness(env, "WallDashGuard")
        button_layout(env, "WallDashGuard")
        require_arrays(env, "WallDashGuard")
        # It could give the guard's buttons another meaning.
        refuse_inside(env, "WallDashGuard", "TransformAction", "VectorizeTransformAction")
        self._base, self._tics = env.unwrapped, find_shared(env, "rules").frame_skip
        self._guards = np.zeros(count, GUARD)

    def look(self) -> None:
        self._reader.refresh()

    def restart(self, chosen: np.ndarray) -> None:
        if chosen.any():
            has_own = hasattr(self._base, "episode_seed")
            seeds = self._base.episode_seed if has_own else self._base.get_attr("episode_seed")
            restart_guards(self._guards, chosen, np.atleast_1d(seeds))

    def sees_wall_dash(self) -> bool:
        """Of the first env."""
        return self._reader.tally.now.item(layout.WALL_DASH) > 0

    def steer(self, buttons: np.ndarray) -> np.ndarray:
        """Change `buttons`, [N, 7], in place. Returns for which envs it did."""
        is_guarded = np.empty(len(buttons), bool)
        vectors = layout.fitted(self._reader.tally.now, layout.SIZE)
        guard_buttons(self._guards, vectors, buttons, self._tics, is_guarded)
        return is_guarded

    def allow_for_repeats(self, seconds: Any) -> None:
        """A step that took `seconds` turned further, if a wrapper further in repeated it."""
        self._guards["tics_left"] -= np.maximum(np.rint(seconds * TICS_PER_SECOND) - self._tics, 0)

    def pressed(self) -> np.ndarray:
        """The buttons that reached the game in the last step, [N, 7]."""
        return self._reader.tally.reached[:, _PRESSED].astype(np.int8)
