"""The ladder's maps, made from their seeds. Any change here changes published maps."""

from doom_hrl_envs.core.tiers import Layout
from doom_hrl_envs.doom.maps.ladder.building import build
from doom_hrl_envs.doom.maps.ladder.contents import populate
from doom_hrl_envs.doom.maps.ladder.plan import Rng, plan_rooms
from doom_hrl_envs.doom.maps.ladder.tiles import lumps_of
from doom_hrl_envs.doom.maps.wad import Lump


def ladder_lumps(layout: Layout, seed: int) -> tuple[Lump, ...]:
    """The engine builds the nodes itself."""
    rng = Rng(seed)
    plan = plan_rooms(layout, rng)
    tiles = build(plan, rng)
    return lumps_of(tiles, populate(plan, tiles, layout, rng))
