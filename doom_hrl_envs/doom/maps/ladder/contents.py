"""What stands in the rooms: the start, keys, monsters, barrels and things to pick up."""

from doom_hrl_envs.core.tiers import Layout
from doom_hrl_envs.doom.maps import things
from doom_hrl_envs.doom.maps.ladder.plan import Plan, Rng, Room
from doom_hrl_envs.doom.maps.ladder.tiles import TILE, Tiles
from doom_hrl_envs.doom.maps.mapdata import PLAYER_START
from doom_hrl_envs.doom.maps.unlocks import BLUE, RED, YELLOW

_NUMBERS = {name: number for number, name in (things.MONSTERS | things.RESOURCES).items()}
_KEYS = {BLUE: 5, YELLOW: 6, RED: 13}
# In the proportions of the Quest tier's maps.
_MONSTERS = ("Zombieman", "ShotgunGuy", "DoomImp") * 5 + ("LostSoul",) * 2
_SUPPLIES = (
    "Stimpack", "Stimpack", "Medikit", "Medikit", "HealthBonus", "ArmorBonus",
    "Clip", "ClipBox", "Shell", "ShellBox",
)  # fmt: skip
# The first of these come with more rooms.
_FINDS = ("Shotgun", "Chaingun", "GreenArmor", "SuperShotgun", "RocketLauncher")
# The skills at which a thing appears.
_ALWAYS, _FROM_SKILL_3, _FROM_SKILL_4 = 7, 6, 4
_BARREL_CHANCE = 0.35


def populate(plan: Plan, tiles: Tiles, layout: Layout, rng: Rng) -> list[tuple[int, ...]]:
    """Rows of THINGS. The first room has no monster."""
    spots = {room: rng.shuffled(_spots(tiles, room)) for room in plan.rooms}
    first, *others = plan.rooms
    placed: list[tuple[int, ...]] = []

    def place(number: int, rooms: list[Room], flags: int = _ALWAYS) -> None:
        if roomy := [room for room in rooms if spots[room]]:
            x, y = spots[rng.pick(roomy)].pop()
            placed.append((x * TILE, y * TILE, 45 * rng.between(0, 7), number, flags))

    place(PLAYER_START, [first])
    for room in others:
        if room.holds in _KEYS:
            place(_KEYS[room.holds], [room])
    for order, name in enumerate(_FINDS[: layout.rooms // 3]):
        place(_NUMBERS[name], plan.rooms[3 * order : 3 * order + 3])
    for number in range(layout.monsters * 5 // 4):
        share = number / layout.monsters
        flags = _ALWAYS if share < 0.6 else _FROM_SKILL_3 if share < 1 else _FROM_SKILL_4
        place(_NUMBERS[rng.pick(_MONSTERS)], others, flags)
    for _ in range(layout.monsters * 2 // 3):
        place(_NUMBERS[rng.pick(_SUPPLIES)], plan.rooms)
    for room in others:
        # One at most, so that no row of them bars the way.
        if rng.chance(_BARREL_CHANCE):
            place(things.BARREL, [room])
    return placed


def _spots(tiles: Tiles, room: Room) -> list[tuple[int, int]]:
    """Corners of tiles, 64 units apart and from the walls, with the room's own floor all round."""
    left, bottom, right, top = room.box
    return [
        (x, y)
        for x in range(left + 2, right - 1, 2)
        for y in range(bottom + 2, top - 1, 2)
        if (tiles.grid[x - 1 : x + 1, y - 1 : y + 1] == room.sector).all()
    ]
