"""Episodes in a batch of slots: starting them, stepping them and writing what they observe."""

import math
from typing import Any, NamedTuple

import numpy as np

from doom_hrl_envs.core.compiled import inlined, inner
from doom_hrl_envs.core.contract import POSE
from doom_hrl_envs.doom.achievements import ACHIEVEMENTS, NOT_YET, of_place
from doom_hrl_envs.doom.engine.engine import START_TIC
from doom_hrl_envs.doom.level import doors
from doom_hrl_envs.doom.level.arrays import Level, cell_at, sector_at
from doom_hrl_envs.doom.level.scenarios import ANYWHERE, OWN, SUBGOAL
from doom_hrl_envs.doom.maps.things import EYE_HEIGHT
from doom_hrl_envs.doom.sensors.encoder import encode, encode_quest, encode_version_2
from doom_hrl_envs.doom.sensors.percept import PERCEPT, VIEW, feel, forget, look_from
from doom_hrl_envs.doom.sensors.route import ROUTE, begin_route, extend_route, point_the_way
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.rng import uniform
from doom_hrl_envs.sketch.monsters import run_monsters
from doom_hrl_envs.sketch.prefetch import CACHE_LINE, prefetch, prefetch_all
from doom_hrl_envs.sketch.rules import SKILL_FLAGS, populate, run_tic
from doom_hrl_envs.sketch.senses import perceive
from doom_hrl_envs.sketch.sensor_noise import SENSOR_ERRORS, blur, draw_errors
from doom_hrl_envs.sketch.world import (
    ASLEEP,
    DEAD,
    DEATH,
    MAX_BODIES,
    MAX_DOORS,
    RUNNING,
    TIMEOUT,
    WORLD,
)

# What to do with a slot in one call.
LOOK, STEP, START, SKIP = range(4)
# With this many more slots on a map, loading all its lines beats waiting for each.
_SLOTS_WORTH_A_MAP = 3
_SECTOR_CELLS, _DISTANCE_CELLS = map(Level._fields.index, ("sector_cells", "distance_cells"))
_of_place = inner(of_place)

SLOT = np.dtype(
    [
        ("rng", "u8"),  # for the episode's set-up and its senses; the world has its own
        ("map", "i8"),
        ("seed", "i8"),
        ("subgoal", "i8"),
        ("steps", "i8"),
        ("stamped", "i8"),  # the achievements that have a step in `achieved_on`
        ("achieved_on", "i4", (len(ACHIEVEMENTS),)),
        ("errors", SENSOR_ERRORS),
        ("is_usable", "?"),
        ("is_open", "u1", (MAX_DOORS,)),
        ("camera", VIEW),
        ("percept", PERCEPT),
        ("world", WORLD),
        ("route", ROUTE),
        ("absent", "u1", (MAX_BODIES,)),
    ],
    align=True,
)
SLOT_BYTES = SLOT.itemsize
# What Python needs of a slot, which it would be slow to gather from the slots themselves.
FACTS = np.dtype(
    [
        ("pose", POSE),
        *((name, "i8") for name in ("outcome", "tic", "kills")),
        ("achieved_on", "i8", (len(ACHIEVEMENTS),)),
        ("path_distance", "f4"),
        ("path_direction", "f4", (2,)),
    ],
    align=True,
)
# With `points`, each step also finds which way the route leads.
SETTINGS = np.dtype(
    [(name, "i8") for name in ("skill", "frame_skip", "tic_limit", "start_use", "version")]
    + [(name, "f8") for name in ("mirror", "random_start", "weakest", "strongest")]
    + [(name, "f8") for name in ("noise", "misses")]
    + [(name, "?") for name in ("restarts_on_death", "depth", "exit_labels", "points")],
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
        *_lines(1024, "percept", "count"),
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
    facts: np.ndarray
    status: np.ndarray
    counts: np.ndarray
    events: np.ndarray
    deaths: np.ndarray  # those after which the episode went on


@inner
def run_slots(
    slots: np.ndarray,
    maps: np.ndarray,
    orders: np.ndarray,
    buttons: np.ndarray,
    settings: np.ndarray,
    atlas: Level,
    offsets: np.ndarray,
    out: Outputs,
    share: np.ndarray,
) -> None:
    """`atlas` holds all levels end to end; row m of `offsets` says where level m's arrays begin."""
    rules, last = settings[0], len(share) - 1
    for place in range(len(share)):
        index, upcoming = share[place], share[min(place + 1, last)]
        if orders[index] == SKIP:
            continue
        slot = slots[index]
        level = level_at(atlas, offsets, slot.map)
        if orders[index] == STEP:
            for offset in _BUSY_LINES:
                prefetch(slots, share[min(place + 2, last)] * SLOT_BYTES + offset)
            _prefetch_cells(slots[upcoming], atlas, offsets)
            is_first = place == 0 or maps[share[place - 1]] != slot.map
            if is_first and maps[share[min(place + _SLOTS_WORTH_A_MAP, last)]] == slot.map:
                prefetch_all(level.block_starts)
                prefetch_all(level.block_lines)
                prefetch_all(level.lines)
            out.deaths[index] = _step(slot, level, rules, buttons[index], out.events[index])
        elif orders[index] == START:
            _start(slot, level, rules)
        if orders[index] in (START, STEP):
            _sense(slot, level, rules)
        if rules.points:
            point_the_way(slot.route, level, slot.camera)
        _write(slot, rules, out, index)


@inlined
def level_at(atlas: Level, offsets: np.ndarray, number: int) -> Level:
    a, b = offsets[number], offsets[number + 1]
    return Level(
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
        atlas.rooms[a[13] : b[13]],
        atlas.reachable[a[14] : b[14]],
    )


@inlined
def _prefetch_cells(slot: Any, atlas: Level, offsets: np.ndarray) -> None:
    """The grids' cells under the bodies that move. No cache holds the grids of many maps."""
    frame, start, world = atlas.frame[slot.map], offsets[slot.map], slot.world
    for index in range(world.body_count):
        body = world.bodies[index]
        if index == 0 or ASLEEP < body.state < DEAD:
            cell = cell_at(frame, body.x + 4 * body.vx, body.y + 4 * body.vy)
            for near in (cell - frame.columns, cell, cell + frame.columns):
                prefetch(atlas.sector_cells, 2 * (start[_SECTOR_CELLS] + near))
                if index == 0:
                    prefetch(atlas.distance_cells, 2 * (start[_DISTANCE_CELLS] + near))


@inlined
def _write(slot: Any, rules: Any, out: Outputs, index: int) -> None:
    world, percept, vector, facts = slot.world, slot.percept, out.vectors[index], out.facts[index]
    first = vector[: layout.SIZE].view(layout.RECORD)[0]
    encode(percept, first, out.counts[index], rules.depth, rules.exit_labels)
    if len(vector) > layout.SIZE:
        quest = vector[layout.SIZE : layout.QUEST_SIZE].view(layout.QUEST_RECORD)[0]
        encode_quest(percept, world.unlocks, quest, rules.depth)
    if rules.version == 2:
        encode_version_2(percept, vector[layout.QUEST_SIZE :].view(layout.RECORD_2)[0], rules.depth)
    for part in range(out.status.shape[1]):
        out.status[index, part] = (
            percept.status[part] if part < 4 else world.unlocks >> part - 4 & 1
        )
    player, pose = world.bodies[0], facts.pose
    pose.x, pose.y, pose.angle, pose.handed = player.x, player.y, player.angle, slot.camera.handed
    pose.unlocks, pose.map = world.unlocks, slot.map
    facts.outcome, facts.tic, facts.kills = world.outcome, world.tic, world.kills
    facts.path_distance = slot.route.distance
    for axis in range(2):
        facts.path_direction[axis] = slot.route.direction[axis]
    for bit in range(len(slot.achieved_on)):
        facts.achieved_on[bit] = slot.achieved_on[bit]


@inner
def _start(slot: Any, level: Level, rules: Any) -> None:
    """The caller has set the slot's `map`, `seed`, `subgoal` and `absent`."""
    world, slot.rng = slot.world, slot.seed
    world.rng = np.uint64(uniform(slot) * 2.0**53)
    world.skill, world.tic, world.kills = rules.skill, 0, 0
    world.strength = rules.weakest + uniform(slot) * (rules.strongest - rules.weakest)
    slot.camera.handed = -1.0 if uniform(slot) < rules.mirror else 1.0
    is_anywhere = uniform(slot) < rules.random_start and rules.start_use == OWN
    draw_errors(slot)
    slot.steps = slot.stamped = world.achieved = 0
    for bit in range(len(slot.achieved_on)):
        slot.achieved_on[bit] = NOT_YET
    _appear(slot, level, ANYWHERE if is_anywhere else rules.start_use)


@inner
def _appear(slot: Any, level: Level, use: int) -> None:
    """The seed picks the start as in the engine. Start 0, the map's own, is the fallback."""
    flag, count, chosen = SKILL_FLAGS[slot.world.skill], 0, 0
    use = SUBGOAL if slot.subgoal else use
    for start in level.starts:
        count += start.use == use and start.skills & flag != 0
    to_skip = slot.subgoal - 1 if slot.subgoal else slot.seed % max(count, 1)
    for index in range(len(level.starts)):
        if level.starts[index].use == use and level.starts[index].skills & flag:
            chosen = index if to_skip == 0 else chosen
            to_skip -= 1
    start = level.starts[chosen]
    x, y = np.float64(start.x), np.float64(start.y)
    angle = math.radians(np.float64(start.degrees))
    populate(slot.world, level, x, y, angle, start.done + 0, slot.absent)
    if use == SUBGOAL:
        doors.finish_remote(slot.world.doors[: slot.world.door_count])
    # In the engine, monsters get a head start while the pistol comes up.
    for _ in range(START_TIC if use in (OWN, SUBGOAL) else 0):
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
    slot.steps += 1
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
    rooms = level.rooms[sector_at(level, player.x, player.y)]
    new = (world.achieved | _of_place(rooms, world.unlocks)) & ~slot.stamped
    if new:
        slot.stamped |= new
        for bit in range(len(slot.achieved_on)):
            if new >> bit & 1:
                slot.achieved_on[bit] = slot.steps
    perceive(slot, level, rules.version)
    if rules.noise > 0 or rules.misses > 0:
        blur(slot, rules.noise, rules.misses)
    line = doors.line_to_use(level, world.doors, player.x, player.y, player.angle)
    slot.is_usable = doors.would_open(level, world.doors, line)
