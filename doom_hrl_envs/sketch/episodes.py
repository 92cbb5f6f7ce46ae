"""Episodes in a batch of slots: starting them, stepping them and writing what they observe."""

import math
from typing import Any, NamedTuple

import numpy as np

from doom_hrl_envs.core.compiled import inlined, inner
from doom_hrl_envs.doom.engine.engine import START_TIC
from doom_hrl_envs.doom.level import doors
from doom_hrl_envs.doom.level.arrays import Level
from doom_hrl_envs.doom.level.scenarios import ANYWHERE, OWN
from doom_hrl_envs.doom.maps.things import EYE_HEIGHT
from doom_hrl_envs.doom.sensors.encoder import encode, encode_quest
from doom_hrl_envs.doom.sensors.percept import PERCEPT, VIEW, feel, forget, look_from
from doom_hrl_envs.doom.sensors.route import ROUTE, begin_route, extend_route, point_the_way
from doom_hrl_envs.signals.rng import uniform
from doom_hrl_envs.sketch.monsters import run_monsters
from doom_hrl_envs.sketch.prefetch import CACHE_LINE, prefetch
from doom_hrl_envs.sketch.rules import SKILL_FLAGS, populate, run_tic
from doom_hrl_envs.sketch.senses import perceive
from doom_hrl_envs.sketch.sensor_noise import SENSOR_ERRORS, blur, draw_errors
from doom_hrl_envs.sketch.world import DEATH, MAX_DOORS, RUNNING, TIMEOUT, WORLD

# What to do with a slot in one call.
LOOK, STEP, START, SKIP, POINT = range(5)

SLOT = np.dtype(
    [
        ("rng", "u8"),  # for the episode's set-up and its senses; the world has its own
        ("map", "i8"),
        ("seed", "i8"),
        ("errors", SENSOR_ERRORS),
        ("is_usable", "?"),
        ("is_open", "u1", (MAX_DOORS,)),
        ("camera", VIEW),
        ("percept", PERCEPT),
        ("world", WORLD),
        ("route", ROUTE),
    ],
    align=True,
)
SLOT_BYTES = SLOT.itemsize
SETTINGS = np.dtype(
    [(name, "i8") for name in ("skill", "frame_skip", "tic_limit", "start_use")]
    + [(name, "f8") for name in ("mirror", "random_start", "weakest", "strongest")]
    + [(name, "f8") for name in ("noise", "misses")]
    + [(name, "?") for name in ("restarts_on_death", "depth", "exit_labels")],
    align=True,
)


def _lines(length: int, *path: str) -> range:
    """The offsets in a slot of the cache lines that hold a nested field's first bytes."""
    start, kind = 0, SLOT
    for name in path:
        kind, offset = kind.fields[name][:2]  # type: ignore[index]
        start += offset
    return range(start, start + length, CACHE_LINE)


# What a usual step reads. A batch of slots is far larger than the processor's caches.
_BUSY_LINES = np.array(
    [
        *_lines(512),
        *_lines(768, "percept", "count"),
        *_lines(128, "world", "doors"),
        *_lines(1792, "world", "bodies"),
        *_lines(640, "world", "items"),
        *_lines(64, "world", "heard"),
        *_lines(64, "route"),
    ]
)


class Outputs(NamedTuple):
    """One row per slot. The caller zeroes them."""

    vectors: np.ndarray
    quests: np.ndarray  # empty unless the env is a quest
    status: np.ndarray
    counts: np.ndarray
    events: np.ndarray
    deaths: np.ndarray  # those after which the episode went on


@inner
def run_slots(
    slots: np.ndarray,
    orders: np.ndarray,
    buttons: np.ndarray,
    settings: np.ndarray,
    atlas: Level,
    offsets: np.ndarray,
    out: Outputs,
    share: np.ndarray,
) -> None:
    """`atlas` holds all levels end to end; row m of `offsets` says where level m's arrays begin."""
    for place in range(len(share)):
        index, upcoming = share[place], share[min(place + 1, len(share) - 1)]
        if orders[index] == SKIP:
            continue
        for offset in _BUSY_LINES[: len(_BUSY_LINES) * (orders[upcoming] == STEP)]:
            prefetch(slots, upcoming * SLOT_BYTES + offset)
        slot, rules = slots[index], settings[0]
        a, b = offsets[slot.map], offsets[slot.map + 1]
        level = Level(
            atlas.frame[a[0] : b[0]],
            atlas.lines[a[1] : b[1]],
            atlas.sectors[a[2] : b[2]],
            atlas.block_starts[a[3] : b[3]],
            atlas.block_lines[a[4] : b[4]],
            atlas.sector_cells[a[5] : b[5]],
            atlas.distance_cells[a[6] : b[6]],
            atlas.edges[a[7] : b[7]],
            atlas.faces[a[8] : b[8]],
            atlas.zones[a[9] : b[9]],
            atlas.links[a[10] : b[10]],
            atlas.starts[a[11] : b[11]],
            atlas.things[a[12] : b[12]],
        )
        if orders[index] == POINT:
            point_the_way(slot.route, level, slot.camera)
            continue
        if orders[index] == START:
            _start(slot, level, rules)
        elif orders[index] == STEP:
            out.deaths[index] = _step(slot, level, rules, buttons[index], out.events[index])
        if orders[index] != LOOK:
            _sense(slot, level, rules)
        encode(slot.percept, out.vectors[index], out.counts[index], rules.depth, rules.exit_labels)
        if len(out.quests):
            encode_quest(slot.percept, slot.world.unlocks, out.quests[index], rules.depth)
        for part in range(4):
            out.status[index, part] = slot.percept.status[part]


@inner
def _start(slot: Any, level: Level, rules: Any) -> None:
    """The caller has set the slot's `map` and `seed`."""
    world, slot.rng = slot.world, slot.seed
    world.rng = np.uint64(uniform(slot) * 2.0**53)
    world.skill, world.tic, world.kills = rules.skill, 0, 0
    world.strength = rules.weakest + uniform(slot) * (rules.strongest - rules.weakest)
    slot.camera.handed = -1.0 if uniform(slot) < rules.mirror else 1.0
    is_anywhere = uniform(slot) < rules.random_start and rules.start_use == OWN
    draw_errors(slot)
    _appear(slot, level, ANYWHERE if is_anywhere else rules.start_use)


@inner
def _appear(slot: Any, level: Level, use: int) -> None:
    """The seed picks the start as in the engine. Start 0, the map's own, is the fallback."""
    flag, count, chosen = SKILL_FLAGS[slot.world.skill], 0, 0
    for start in level.starts:
        count += start.use == use and start.skills & flag != 0
    to_skip = slot.seed % max(count, 1)
    for index in range(len(level.starts)):
        if level.starts[index].use == use and level.starts[index].skills & flag:
            chosen = index if to_skip == 0 else chosen
            to_skip -= 1
    start = level.starts[chosen]
    x, y = np.float64(start.x), np.float64(start.y)
    populate(slot.world, level, x, y, math.radians(np.float64(start.degrees)), start.done + 0)
    # In the engine, monsters get a head start while the pistol comes up.
    for _ in range(START_TIC if use == OWN else 0):
        run_monsters(slot.world, level)
    player = slot.world.bodies[0]
    look_from(slot.camera, player.x, player.y, player.z + EYE_HEIGHT, player.angle)
    forget(slot.percept)
    begin_route(slot.route, level, x, y, slot.world.unlocks)


@inlined
def _step(slot: Any, level: Level, rules: Any, buttons: np.ndarray, events: Any) -> bool:
    """True if the player died and began again."""
    world, view = slot.world, slot.camera
    player = world.bodies[0]
    x, y, health, tic = player.x, player.y, player.health, world.tic
    world.has_used = world.has_picked_up = False
    world.damage_dealt = 0
    while world.tic < min(tic + rules.frame_skip, rules.tic_limit) and world.outcome == RUNNING:
        run_tic(world, level, buttons, view.handed)
    events.stepped, events.usable, events.used = True, slot.is_usable, world.has_used
    events.picked_up, events.damage_dealt = world.has_picked_up, world.damage_dealt
    events.health_change = max(player.health, 0) - health
    events.progress, events.new_ground = extend_route(
        slot.route, level, player.x, player.y, world.unlocks
    )
    slot.percept.damage = max(-events.health_change, 0)
    look_from(view, player.x, player.y, player.z + EYE_HEIGHT, player.angle)
    feel(slot.percept, view, x, y, buttons, world.tic - tic)
    is_reborn = world.outcome == DEATH and rules.restarts_on_death
    if is_reborn:
        _appear(slot, level, rules.start_use)
    if world.outcome == RUNNING and world.tic >= rules.tic_limit:
        world.outcome = TIMEOUT
    return is_reborn


@inlined
def _sense(slot: Any, level: Level, rules: Any) -> None:
    world = slot.world
    player = world.bodies[0]
    perceive(slot, level)
    if rules.noise > 0 or rules.misses > 0:
        blur(slot, rules.noise, rules.misses)
    line = doors.line_to_use(level, world.doors, player.x, player.y, player.angle)
    slot.is_usable = doors.would_open(level, world.doors, line)
