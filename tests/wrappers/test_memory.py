import gymnasium as gym
import numpy as np
import pytest

from doom_hrl_envs.core.errors import InputError, UsageError
from doom_hrl_envs.doom.maps import shipped_maps
from doom_hrl_envs.signals.layout import HALF_NEAR, NEARNESS, PRESENT, SIZE, SIZE_2, field
from doom_hrl_envs.signals.memory import layout
from doom_hrl_envs.signals.memory.batch import Memories
from doom_hrl_envs.signals.memory.state import DOOR
from doom_hrl_envs.wrappers import Awareness, SpatialMemory, memory_field

KEY, FORWARD = layout.CANDIDATES.index("key"), [0, 0, 1, 0, 0, 0, 0]


def wander(env, observation, rng):
    """Buttons that lead toward the first frontier, with some noise."""
    memory = observation["memory"]
    if memory_field(memory, "candidates")[0, 0] and not memory_field(memory, "target")[0]:
        memory = env.set_target(0)
    ahead, right = memory_field(memory, "target_route")[:2]
    angle = np.arctan2(right, ahead)
    steering = [angle < -0.4, angle > 0.4, abs(angle) < 0.5, angle < -0.15, angle > 0.15]
    return np.array([*steering, 0, rng.random() < 0.3]) ^ (rng.random(7) < 0.03)


def wandering(level, index, monsters=0):
    """The largest error of the position in 2,000 steps, and the farthest from the start."""
    maps = shipped_maps(level, "validation")[index : index + 1]
    game = gym.make(f"StarDoom-{level.title()}-v0", maps=maps, monsters=monsters, time_limit=600)
    with SpatialMemory(Awareness(game, version=2)) as env:
        (observation, _), rng = env.reset(seed=0), np.random.default_rng(0)
        start, errors, distances = env.unwrapped.poses()[1][0], [], []
        for _ in range(2000):
            observation, _, terminated, _, _ = env.step(wander(env, observation, rng))
            if terminated:
                break
            pose = env.unwrapped.poses()[1][0]
            true = complex(pose["x"] - start["x"], pose["y"] - start["y"])
            reckoned = layout.POSITION_SCALE * complex(
                *memory_field(observation["memory"], "position")
            )
            errors.append(abs(reckoned * np.exp(1j * start["angle"]) - true))
            distances.append(abs(true))
    return max(errors), max(distances)


@pytest.mark.parametrize("level", ["quest2", "quest"])
def test_the_position_stays_true_over_2000_steps_in_the_engine(level):
    error, farthest = wandering(level, 0)
    assert error < 32 and farthest > 600


@pytest.mark.slow
@pytest.mark.parametrize("monsters", [0, 1])
def test_the_position_stays_true_in_nearly_all_episodes(monsters):
    errors = [wandering(level, i, monsters)[0] for level in ("quest3", "quest") for i in range(10)]
    assert np.mean(np.less(errors, 32)) >= 0.95, errors


def test_a_landmark_a_whole_grid_away_does_not_stall_the_memory():
    memories, vector = Memories(1), np.zeros((1, SIZE), np.float32)
    field(vector, "free")[:], field(vector, "switch")[:] = 0.5, [1, 0, 0.5]
    memories.update(vector, np.array([0]))
    field(vector, "moved")[:], field(vector, "switch")[:] = [1, 0], 0
    for _ in range(160):
        shown = memories.update(vector, np.array([4]))
    assert layout.POSITION_SCALE * memory_field(shown, "position")[0] == pytest.approx([7680, 0])


class Recording(gym.Env):
    """Has no map, no position and no engine: only vectors, a clock and the env's settings."""

    episode_seed = 0

    def __init__(self, like, rows):
        self.observation_space = gym.spaces.Dict(awareness=like.observation_space["awareness"])
        self.action_space, self._rows = like.action_space, iter(rows)
        self.settings = type("Settings", (), {"frame_skip": 4, "restarts_on_death": False})

    def reset(self, **_):
        return self.step(None)[::4]

    def step(self, _):
        vector, seconds = next(self._rows)
        return {"awareness": vector}, 0.0, False, False, {"seconds": seconds}


def test_it_reads_nothing_but_the_vectors_and_the_clock():
    env = SpatialMemory(gym.make("StarDoom-Sketch-v0", level="quest", monsters=0))
    env.action_space.seed(0)
    steps = [env.reset(seed=0), *(env.step(env.action_space.sample())[::4] for _ in range(300))]
    rows = [(observation["awareness"], info["seconds"]) for observation, info in steps]
    blind = SpatialMemory(Recording(env, rows))
    again = [blind.reset()[0], *(blind.step(None)[0] for _ in range(300))]
    for (observation, _), other in zip(steps, again, strict=True):
        assert np.array_equal(observation["memory"], other["memory"])
        assert observation in env.observation_space
    assert memory_field(again[-1]["memory"], "map")[0].sum() > 8


@pytest.mark.parametrize("game", ["sketch", "engine"])
def test_a_key_is_remembered_out_of_sight_until_it_is_taken(game, corridor):
    arguments = {"maps": corridor((5, 464, 128, 0), door=26), "level": "quest"}
    if game == "sketch":
        env = SpatialMemory(gym.make("StarDoom-Sketch-v0", **arguments))
    else:
        env = SpatialMemory(Awareness(gym.make("StarDoom-Quest-v0", **arguments)))
    with env:
        env.reset(seed=0)
        for turn, sign in (([0, 0, 0, 1, 0, 0, 0], -1), ([0, 0, 0, 0, 1, 0, 0], 1)):
            memory = [env.step(turn if step else [0] * 7) for step in range(14)][-1][0]["memory"]
            row = memory_field(memory, "candidates")[KEY]
            assert 512 / row[layout.NEARNESS] - 512 == pytest.approx(400, abs=40)
            assert sign * row[layout.LINE_AHEAD] > 0.9
        env.set_target(KEY)
        memories = np.array([env.step(FORWARD)[0]["memory"] for _ in range(30)])
        assert memory_field(memories, "reached").sum() == 1
        assert 64 * memory_field(memories, "progress").sum() == pytest.approx(380, abs=60)
        with pytest.raises(InputError, match="holds no key now"):
            env.set_target(KEY)


def in_a_hall(name=None, distance=200):
    """A vector whose rays are all 300 units long, with one thing straight ahead."""
    vector = np.zeros((1, SIZE_2), np.float32)
    field(vector, "free")[:] = np.log2(300 / 16) / 7
    if name:
        field(vector, name)[0, [PRESENT, NEARNESS]] = 1, HALF_NEAR / (HALF_NEAR + distance)
    return vector


def after(memories, vector, steps):
    """The kinds of candidate on offer, once the same vector has been seen so often."""
    for _ in range(steps):
        shown = memories.update(vector, np.array([4 * bool(memories.records["steps"][0])]))
    rows = memory_field(shown, "candidates")[0, :, layout.PRESENT]
    return {name for name, is_present in zip(layout.CANDIDATES, rows, strict=True) if is_present}


@pytest.mark.parametrize(("field_name", "name"), [("key", "key"), ("switch", "exit")])
@pytest.mark.parametrize("is_estimated", [False, True])
def test_from_pixels_a_thing_needs_to_be_near_and_to_keep_showing(field_name, name, is_estimated):
    for distance, steps in ((200, 2), (500, 9)):
        memories = Memories(1, is_estimated=is_estimated)
        after(memories, in_a_hall(field_name, distance), steps)
        after(memories, in_a_hall(), 25)
        assert memories.records["landmarks"]["kind"].any() != is_estimated
    memories = Memories(1, is_estimated=is_estimated)
    assert name in after(memories, in_a_hall(field_name), 9)
    assert (name in after(memories, in_a_hall(), 25)) != is_estimated


@pytest.mark.parametrize("health", [60, 100])
def test_from_pixels_health_is_offered_only_to_a_hurt_player(health):
    vector = in_a_hall("health_item")
    field(vector, "status")[0, 0] = health / 200
    assert ("health" in after(Memories(1, is_estimated=True), vector, 30)) == (health < 100)


def a_lock(wanted=None, held=None):
    """A door 100 units ahead, which looks like a lock if it seems to want a key."""
    vector = in_a_hall(None if wanted is None else "lock", 100)
    field(vector, "free")[:] = np.log2(100 / 16) / 7
    field(vector, "doors")[0, 3:5] = HALF_NEAR / (HALF_NEAR + 100) * (wanted is None)
    field(vector, "wanted")[0], field(vector, "held")[0] = (
        np.arange(3) == wanted,
        np.arange(3) == held,
    )
    return vector


@pytest.mark.parametrize("held", [None, 0, 1])
def test_from_pixels_a_lock_has_the_colour_most_seen_and_does_not_pass_for_a_door(held):
    memories = Memories(1, is_estimated=True)
    for wanted, steps in ((0, 4), (1, 2)):
        after(memories, a_lock(wanted), steps)
    assert ("lock" in after(memories, a_lock(held=held), 6)) == (held == 0)
    assert (memories.cells & DOOR).any() == (held == 0)


def test_from_pixels_the_walls_hold_the_position_against_false_steps():
    env = SpatialMemory(gym.make("StarDoom-Sketch-v0", level="quest2", monsters=0))
    (observation, _), rng = env.reset(seed=0), np.random.default_rng(0)
    exact, estimated, errors = Memories(1), Memories(1, is_estimated=True), []
    for step in range(600):
        vector = observation["awareness"][None].copy()
        field(vector, "moved")[0] += (rng.random() < 0.1) * np.array([0.4, 0.0])
        field(vector, "free")[0] += rng.normal(0, 0.01, 24)
        shown = [one.update(vector, np.array([4 * bool(step)]))[0] for one in (exact, estimated)]
        places = memory_field(np.array([*shown, observation["memory"]]), "position")
        errors.append(layout.POSITION_SCALE * np.linalg.norm(places[:2] - places[2], axis=1))
        observation = env.step(wander(env, observation, rng))[0]
    drifted, corrected = np.max(errors, 0)
    assert corrected < 64 < 128 < drifted


def test_a_repeat_inside_it_is_refused():
    env = gym.wrappers.RepeatAction(gym.make("StarDoom-Sketch-v0"), 2)
    env = SpatialMemory(env)
    env.reset(seed=0)
    with pytest.raises(UsageError, match="must see every step"):
        env.step(FORWARD)
