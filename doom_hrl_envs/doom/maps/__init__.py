"""Reading WADs, and the map sets."""

from doom_hrl_envs.core.tiers import PAPER_LEVELS
from doom_hrl_envs.doom.maps.map_sets import LEVELS, SPLITS, GameMap, load_maps, shipped_maps

__all__ = ["LEVELS", "PAPER_LEVELS", "SPLITS", "GameMap", "load_maps", "shipped_maps"]
