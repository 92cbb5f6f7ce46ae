"""StarDoom: Gymnasium environments for hierarchical RL. Importing it registers the ids."""

from pathlib import Path

from doom_hrl_envs.aliases import install_aliases
from doom_hrl_envs.core.actions import DOOM_ACTIONS, ActionLayout, Subspace
from doom_hrl_envs.core.contract import (
    EVENTS,
    HasActionLayout,
    HasActionMasks,
    HasEvents,
    HasRoute,
    HasState,
)
from doom_hrl_envs.core.errors import StarDoomError
from doom_hrl_envs.core.registration import register_envs

# In a checkout, `agents`, `wrappers` and `benchmarks` lie beside this folder, not inside it.
if not Path(__file__).with_name("wrappers").is_dir():
    __path__.append(str(Path(__file__).parents[1]))

__version__ = "0.1.0"
__all__ = [
    "DOOM_ACTIONS",
    "EVENTS",
    "ActionLayout",
    "HasActionLayout",
    "HasActionMasks",
    "HasEvents",
    "HasRoute",
    "HasState",
    "StarDoomError",
    "Subspace",
]

install_aliases()
register_envs()
