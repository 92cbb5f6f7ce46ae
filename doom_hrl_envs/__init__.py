"""StarDoom: Gymnasium environments for hierarchical RL. Importing it registers the ids."""

from pathlib import Path

from doom_hrl_envs.registration import register_envs

# In a checkout, `agents`, `wrappers` and `benchmarks` lie beside this folder, not inside it.
if not Path(__file__).with_name("wrappers").is_dir():
    __path__.append(str(Path(__file__).parents[1]))

__version__ = "0.1.0"

register_envs()
