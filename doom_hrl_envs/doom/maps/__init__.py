"""Reading WADs, and the map sets."""

from doom_hrl_envs.doom.maps.map_sets import GameMap, load_maps, shipped_maps

__all__ = ["GameMap", "load_maps", "shipped_maps"]
