"""StarDoom: Gymnasium environments for hierarchical RL. Importing it registers the ids."""

import pkgutil

# Python started in a checkout finds this folder first, while `agents`, `wrappers` and
# `benchmarks` exist under this name only in the installed copy.
__path__ = pkgutil.extend_path(__path__, __name__)

from doom_hrl_envs.registration import register_envs

__version__ = "0.1.0"

register_envs()
