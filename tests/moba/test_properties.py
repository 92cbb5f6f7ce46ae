"""What must hold under any actions."""

import gymnasium as gym
import numpy as np
import pytest

from doom_hrl_envs.core.registration import MOBA_IDS
from doom_hrl_envs.moba import MOBA_ACTIONS, MobaParallelEnv, named
from doom_hrl_envs.moba.layout import BOUND
from doom_hrl_envs.moba.opponents import Bot
from doom_hrl_envs.moba.rules import lane
from doom_hrl_envs.moba.simulator import Setup, Simulator
from doom_hrl_envs.moba.state import FIRST_MINION, HERO, TERMS
from doom_hrl_envs.moba.vector import MobaVectorEnv


def started(count, side=None):
    game = Simulator(count, None)
    for index in range(count):
        game.start(index, index, Setup.of(None, None, side))
    return game


@pytest.fixture
def mixed_actions(random_actions):
    """From all random in row 0 to all `hard` in the last, as chance hardly ever lands a combo."""
    bot = Bot("hard")

    def draw(rng, observations):
        count = len(observations)
        skilled = bot.act(observations, rng.integers(2**62, size=count), np.zeros(count, np.int64))
        share = np.linspace(0, 1, count)
        return np.where((rng.random(count) < share)[:, None], skilled, random_actions(rng, count))

    return draw


def test_numbers_stay_finite_and_in_bounds(mixed_actions):
    game, rng = started(16), np.random.default_rng(0)
    for _ in range(3600):
        observations, reports = game.step(mixed_actions(rng, game.look()[0]))
        # Strictly inside: the built-in heroes never need the clipping.
        assert (np.abs(observations) < BOUND).all()
        assert np.isfinite(reports["terms"]).all()
        teams = game.matches["teams"]
        units = teams["units"]
        assert ((units["health"] >= 0) & (units["health"] <= units["max_health"])).all()
        assert ((units["health"] > 0) == units["alive"]).all()
        assert (np.abs(units["x"]) <= lane.HALF_LENGTH).all()
        assert (np.abs(units["y"]) <= lane.HALF_WIDTH).all()
        assert ((teams["mana"] >= 0) & (teams["mana"] <= teams["max_mana"])).all()
    assert game.matches["over"].all()
    assert teams["kills"].sum() > 0 and teams["combos"].sum() > 0


def test_swapping_sides_changes_nothing_that_a_player_gets(mixed_actions):
    blue, red, rng = started(16, "blue"), started(16, "red"), np.random.default_rng(1)
    for _ in range(2000):
        actions = mixed_actions(rng, blue.look()[0])
        (seen, reports), (mirrored, mirrored_reports) = blue.step(actions), red.step(actions)
        assert np.array_equal(seen, mirrored)
        assert np.array_equal(reports["terms"], mirrored_reports["terms"])
    units, turned = blue.matches["teams"]["units"], red.matches["teams"]["units"][:, ::-1]
    assert np.array_equal(units["x"], -turned["x"]) and np.array_equal(units["y"], -turned["y"])


def test_a_match_between_twins_stays_level(mixed_actions):
    game, rng = started(8), np.random.default_rng(2)
    for index, hero in enumerate(["kestrel", "cinder", "bastion", "shade"] * 2):
        game.start(index, index, Setup.of(hero, hero, None))
    game.matches["teams"]["stream"] = 7
    for _ in range(2000):
        observations, _ = game.step(
            mixed_actions(rng, game.look()[0][::2].copy()).repeat(2, axis=0)
        )
        assert np.array_equal(observations[::2], observations[1::2])
    assert game.matches["teams"]["deaths"].sum() > 0


def scramble_what_blue_cannot_see(match, rng):
    blue, red = match["teams"]
    for key in ("gold", "purse", "experience", "level_progress", "heal_cooldown", "pack_time"):
        red[key] = rng.uniform(0, 50)
    red["cooldowns"], red["combo_step"], red["stream"] = rng.uniform(0, 9, 3), 1, 5
    hidden = [slot for slot, unit in enumerate(red["units"]) if not unit["seen"]]
    for slot in hidden:
        unit = red["units"][slot]
        for key in ("health", "vx", "vy", "stun", "slow", "shield", "attack", "armour"):
            unit[key] = rng.uniform(0.1, 1)
        unit["y"] = rng.uniform(-6, 6) if slot == HERO else unit["y"] + 0.01
    if HERO in hidden:
        red["level"], red["items"], red["mana"], red["recall"] = 9, 3, 1.0, 2.0
    eyes = blue["units"][blue["units"]["alive"]]
    for shot in red["shots"]:
        if (np.hypot(eyes["x"] - shot["x"], eyes["y"] - shot["y"]) > eyes["sight"]).all():
            shot["active"] = not shot["active"]
    return red["units"][HERO]["alive"] and HERO in hidden, max(hidden) >= FIRST_MINION


def test_nothing_hidden_leaks_into_an_observation_or_a_mask(random_actions):
    game, rng, cases = started(8, "blue"), np.random.default_rng(3), []
    for step in range(1500):
        observations, _ = game.step(random_actions(rng, 16))
        if step % 25:
            continue
        truth, masks = game.matches.view(np.uint8).copy(), game.action_masks()
        cases += [scramble_what_blue_cannot_see(match, rng) for match in game.matches]
        scrambled, _ = game.look()
        assert np.array_equal(scrambled[::2], observations[::2])
        assert np.array_equal(game.action_masks()[::2], masks[::2])
        assert not np.array_equal(scrambled[1::2], observations[1::2])
        game.matches.view(np.uint8)[:] = truth
    assert (np.sum(cases, axis=0) > 50).all()


def test_a_seen_enemy_is_always_within_someones_sight(random_actions):
    game, rng = started(8, "blue"), np.random.default_rng(4)
    for _ in range(800):
        observations, _ = game.step(random_actions(rng, 16))
        blue, red = game.matches["teams"]["units"].transpose(1, 0, 2)
        gaps = np.hypot(blue["x"] - red["x"][:, :1], blue["y"] - red["y"][:, :1])
        is_watched = (blue["alive"] & (gaps <= blue["sight"] + 1e-9)).any(axis=1)
        assert (is_watched >= named(observations[::2])["heroes"]["visible"][:, 1]).all()


def test_masked_buttons_and_unused_groups_do_nothing(random_actions):
    plain, noisy, rng = started(16), started(16), np.random.default_rng(5)
    observations, _ = plain.look()
    sizes = [len(subspace.buttons) for subspace in MOBA_ACTIONS.subspaces]
    for _ in range(1500):
        available = plain.action_masks()[:, 1::2]
        assert np.array_equal(available, named(observations)["buttons"]["available"])
        actions = random_actions(rng, 32) * available
        what = actions[:, MOBA_ACTIONS.span("what")] @ np.arange(1, 7)
        used = plain.group_masks()[np.arange(32), what].repeat(sizes, axis=1)
        noise = rng.integers(2, size=actions.shape, dtype=np.int8)
        observations, _ = plain.step(actions)
        assert np.array_equal(
            observations, noisy.step(np.where(available & used, actions, noise))[0]
        )


def test_shared_terms_are_zero_sum(mixed_actions):
    game, rng = started(8), np.random.default_rng(6)
    terms = np.array(
        [game.step(mixed_actions(rng, game.look()[0]))[1]["terms"] for _ in range(3600)]
    )
    shared = [index for index, name in enumerate(TERMS) if name not in ("ep_rate", "forward")]
    assert np.array_equal(terms[:, ::2][..., shared], -terms[:, 1::2][..., shared])
    assert (np.abs(terms).sum(axis=(0, 1)) > 0).all()


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
@pytest.mark.parametrize("version", [0, 1])
def test_batched_equals_single_across_resets(version, mode, random_actions):
    env_id = MOBA_IDS[version]
    enum = gym.vector.AutoresetMode[mode.upper()]
    batched = gym.make_vec(env_id, 3, opponent="hard", autoreset_mode=mode, threads=2)
    singles = gym.vector.SyncVectorEnv(
        [lambda: gym.make(env_id, opponent="hard").unwrapped] * 3, autoreset_mode=enum
    )
    assert np.array_equal(batched.reset(seed=4)[0], singles.reset(seed=4)[0])
    rng, endings = np.random.default_rng(7), 0
    while endings < 4:
        actions = np.hstack([random_actions(rng, 3), rng.integers(2, size=(3, 5 * version))])
        (*ours, info), (*theirs, expected) = batched.step(actions), singles.step(actions)
        assert all(map(np.array_equal, ours, theirs))
        assert info.keys() == expected.keys()
        assert np.array_equal(batched.action_masks(), singles.call("action_masks"))
        for key in ("seed", "outcome", "hero", "side", "seconds", "gold"):
            assert np.array_equal(info[key], expected[key])
        for slot in np.flatnonzero(ours[2] | ours[3]):
            endings += 1
            if mode == "same_step":
                assert np.array_equal(info["final_obs"][slot], expected["final_obs"][slot])
                assert info["final_info"]["outcome"][slot] == "loss"


def test_self_play_equals_the_two_player_env(random_actions):
    batched, pair = MobaVectorEnv(4, self_play=True, side="blue"), MobaParallelEnv()
    batched.reset(seed=8)
    pair.reset(seed=9)
    rng = np.random.default_rng(8)
    while pair.agents:
        actions = random_actions(rng, 4)
        observations, rewards, *_ = batched.step(actions)
        expected, paid, *_ = pair.step({"blue": actions[2], "red": actions[3]})
        assert np.array_equal(observations[2:], [expected["blue"], expected["red"]])
        assert rewards[2:].tolist() == [paid["blue"], paid["red"]]
