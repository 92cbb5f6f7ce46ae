"""What StarMOBA-1v1-v1 adds: monsters, builds, and the blocks that tell of them."""

import itertools
import json

import numpy as np
import pytest

from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.moba import ALL_HEROES, MOBA_ACTIONS, MOBA_ACTIONS_V1, MobaParallelEnv, named
from doom_hrl_envs.moba.layout import BOUND
from doom_hrl_envs.moba.opponents import Bot
from doom_hrl_envs.moba.rulebook import load_rules
from doom_hrl_envs.moba.simulator import Setup, Simulator
from doom_hrl_envs.moba.state import FIRST_MINION, OBJECTIVE
from doom_hrl_envs.moba.versions import VERSIONS
from doom_hrl_envs.wrappers import ActionView, Awareness, GoalConditioned, IntrinsicReward

V0, V1 = "StarMOBA-1v1-v0", "StarMOBA-1v1-v1"
SHOOT = "attack target_monster"


@pytest.fixture
def jungle(scene):
    """Every monster is there at its base strength, and blue stands 4 m from its first camp."""

    def build(*heroes, **rules):
        s = scene(*heroes, version=1, minion_growth=0, **rules)
        s.extras["waits"] = 0.25
        s.camp, s.objective = s.extras["monsters"][0], s.extras["monsters"][OBJECTIVE]
        return s.place(blue=(-9, 5.5))

    return build


def test_monsters_come_on_time(scene):
    s = scene(version=1).wait(19.75)
    assert s.view["monsters"]["wait"] * 60 == pytest.approx([0.25] * 4 + [100.25])
    assert s.step().view["monsters"]["alive"].tolist() == [1, 1, 1, 1, 0]
    assert s.extras["monsters"]["health"][0] == pytest.approx(500 * (1 + 0.12 / 3))
    assert s.wait(100).view["monsters"]["alive"].all()


def test_a_camp_strikes_back_and_heals_when_left(jungle):
    s = jungle().step(SHOOT)
    assert s.camp["health"] == pytest.approx(500 - 52 / 1.1)
    assert s.view["monsters"]["targets_hero"].tolist() == [1, 0, 0, 0, 0]
    s.wait(3)
    assert s.hero["health"] == pytest.approx(860 - 3 * 22 / 1.15) and s.camp["health"] == 500
    assert s.wait(3).hero["health"] == pytest.approx(860 - 3 * 22 / 1.15)


def test_a_camp_pays_once_and_returns(jungle):
    s = jungle()
    s.camp["health"] = 10
    s.step(SHOOT)
    assert [s.term(name) for name in ("money", "exp", "last_hit")] == [110, 80, 1]
    assert s.reports["camps"].tolist() == [1, 0] and not s.can("target_monster")
    assert not s.wait(59.75).camp["alive"] and s.step().camp["alive"]
    assert s.blue["gold"] == 110


def test_only_a_near_monster_can_be_a_target_or_be_hurt(jungle):
    s = jungle()
    assert s.can("target_monster") and s.can("attack")
    s.step("attack").step("skill_1 target_monster").wait(0.5)
    assert s.camp["health"] == pytest.approx(500 - (52 + 60 + 0.6 * 52) / 1.1)
    s = jungle().place(blue=(-9, 1))
    assert not s.can("target_monster") and not s.can("attack")
    s.step("skill_1 target_self aim_left").wait(1)
    assert s.camp["health"] == 500 and s.blue["mana"] < 300


@pytest.mark.parametrize(("red", "taken"), [("kestrel", [1, 1]), ("gale", [1, 0])])
def test_the_harder_last_blow_takes_the_objective(jungle, red, taken):
    s = jungle("kestrel", red)
    s.place(blue=(-3, s.objective["y"]), red=(3, s.objective["y"]))
    s.objective["health"] = 60
    assert s.step(SHOOT, SHOOT).reports["objectives"].tolist() == taken


def test_the_objective_strengthens_three_waves(jungle):
    s = jungle(first_wave=2, wave_period=1)
    s.place(blue=(-3, s.objective["y"])).objective["health"] = 1
    s.step(SHOOT).wait(4.5)
    melee = slice(FIRST_MINION, None)
    ours, theirs = (
        team["units"][melee]["max_health"][team["units"][melee]["kind"] == 3].tolist()
        for team in (s.blue, s.red)
    )
    assert ours == [840] * 6 + [420] * 2 and theirs == [420] * 8


@pytest.mark.parametrize(
    ("builds", "attack", "power", "health"),
    [
        ("own own", 52 + 22 + 8, 0, 860),
        ("magic attack", 52 + 8 + 8, 45, 860),
        ("defence own", 52 + 8, 0, 860 + 180),
    ],
)
def test_each_item_comes_from_the_build_that_is_pressed(jungle, builds, attack, power, health):
    s = jungle().step("build_magic")
    assert not s.can("build_magic") and s.blue["items"] == 0
    s.blue["purse"] = 800
    for build in builds.split():
        assert s.step().can(f"build_{build}")
        s.step(f"build_{build}")
    assert (s.hero["attack"], s.blue["power"], s.hero["max_health"]) == (attack, power, health)
    assert s.blue["purse"] == 0 and s.blue["items"] == 2


def test_an_offer_shows_what_it_adds_and_falls_to_the_own_build(jungle):
    s = jungle()
    s.blue["purse"] = 400
    offers = s.wait(3.75).view["offers"]
    assert offers["attack"] == pytest.approx([0.22, 0.22, 0.08, 0]) and s.blue["items"] == 0
    assert s.step().hero["attack"] == 52 + 22


def test_the_observation_says_what_both_sides_skills_do(scene):
    effects = scene("kestrel", "gale", version=1).step().view["effects"]
    assert effects["slow"] == pytest.approx([0.4, 0, 0, 0, 0, 0])
    assert effects["haste"] == pytest.approx([0, 0.3, 0, 0.25, 0, 0])
    assert effects["damage"] * 1000 == pytest.approx([60, 0, 110, 0, 55, 90])


def test_an_unseen_monsters_health_stays_hidden(jungle):
    s = jungle().step(SHOOT)
    ours, theirs = named(s.observations)["monsters"]
    assert 0 < ours["health_share"][0] < 1
    assert theirs[2]["alive"] == 1 and theirs[2]["health_share"] == theirs[2]["visible"] == 0


def test_any_play_is_the_same_on_either_side_and_keeps_to_its_masks():
    games, rng, bot = [], np.random.default_rng(0), Bot("hard")
    for side in ("blue", "red"):
        games.append(Simulator(20, None, rulebook=load_rules(version=1)))
        for index in range(20):
            games[-1].start(index, index, Setup.of(ALL_HEROES[index % 10], "all", side))
    (seen, _), _ = (game.look() for game in games)
    for tick in range(2000):
        skilled = bot.act(seen, np.arange(40), np.full(40, tick))
        is_random = rng.random((40, 1)) < np.linspace(0, 0.5, 40)[:, None]
        buttons = np.where(is_random, rng.random((40, 31)) < 0.3, skilled).astype(np.int8)
        available = games[0].action_masks()[:, 1::2]
        assert np.array_equal(available, VERSIONS[1].available(seen))
        (seen, reports), (mirrored, _) = games[0].step(buttons), games[1].step(buttons * available)
        assert np.array_equal(seen, mirrored) and (np.abs(seen) < BOUND).all()
    assert reports["camps"].sum() > 40 and reports["objectives"].sum() > 3
    assert np.abs(games[0].matches["teams"]["units"]["y"]).max() <= 12


def test_it_begins_as_version_0_does(make):
    old, new = make(V0, opponent="easy"), make(V1, opponent="easy")
    assert MobaParallelEnv.action_layout == type(new.unwrapped).action_layout == MOBA_ACTIONS
    assert MOBA_ACTIONS_V1.buttons[:26] == MOBA_ACTIONS.buttons
    assert np.array_equal(new.reset(seed=3)[0][:339], old.reset(seed=3)[0])
    for _ in range(60):
        seen = new.step(MOBA_ACTIONS_V1.press("move_forward"))[0]
        assert np.array_equal(seen[:339], old.step(MOBA_ACTIONS.press("move_forward"))[0])


def test_a_state_holds_the_jungle_and_stays_in_its_version(make):
    env, agent = make(V1, opponent="hard"), load_agent("hard")
    seen, memory = env.reset(seed=1)[0], None
    while not named(seen)["monsters"]["targets_hero"].any():
        action, memory = agent.predict(seen, memory, deterministic=True)
        seen = env.step(action)[0]
    state, other = json.loads(json.dumps(env.unwrapped.get_state())), make(V1, opponent="hard")
    other.reset(seed=9)
    assert np.array_equal(other.unwrapped.set_state(state)[0], seen)
    for _ in range(40):
        assert np.array_equal(env.step(action)[0], other.step(action)[0])
    for stranger in (make(V0), make(V1, rules={"camp": {"gold": 1}})):
        with pytest.raises(ValueError, match="other rules, or another version"):
            stranger.unwrapped.set_state(state)


def test_the_new_numbers_can_be_changed_in_this_version_only(make):
    env = make(V1, rules={"objective": {"first": 0.25}, "shop_seconds": 1})
    env.reset(seed=0)
    assert named(env.step(MOBA_ACTIONS_V1.press())[0])["monsters"]["alive"].sum() == 1
    with pytest.raises(ValueError, match="objective"):
        make(V0, rules={"objective": {"first": 1}})
    with pytest.raises(ValueError, match="version"):
        make(V0, version=2)


def test_a_policy_plays_its_own_version_and_later_ones(make):
    agent = load_agent("ppg")
    seen = make(V1, opponent="ppg").reset(seed=0)[0]
    old, new = (agent.action_probabilities(one) for one in (seen[:339], seen))
    assert [len(head) for head in new] == [7, 9, 9, 4, 11, 5] and new[4][-1] == 0 == new[5][1]
    assert np.array_equal(np.concatenate(old), np.concatenate(new)[:39])
    assert agent.predict(seen)[0].shape == (31,)
    with pytest.raises(ValueError, match=f"a policy for {V1} cannot play {V0}"):
        make(V0, opponent="ppg-multitask")


@pytest.mark.parametrize("has_two_players", [False, True])
def test_the_wrappers_take_it(make, has_two_players):
    env = MobaParallelEnv(version=1) if has_two_players else make(V1)
    env = GoalConditioned(IntrinsicReward(Awareness(env)), terminate=False)
    env = ActionView(env, "multi_discrete")
    env.reset(seed=0)
    choices = np.array([0, 3, 0, 0, 0, 2])
    seen = env.step(dict.fromkeys(env.agents, choices) if has_two_players else choices)[0]
    space = env.observation_space("red") if has_two_players else env.observation_space
    assert (seen["red"] if has_two_players else seen) in space


def test_the_commands_take_it(stardoom, tmp_path):
    words = ("evaluate", "hard", "--env", V1, "--opponent", "ppg", "--episodes", 2)
    assert stardoom(*words, "--json", "a.json")[0] == 0
    result = json.loads((tmp_path / "a.json").read_text())
    assert result["env"] == V1 and result["summary"]["mean_camps"] > 0
    words = ("tournament", "easy", "ppg-multitask", "--matches", 1, "--workers", 1)
    assert stardoom(*words, "--json", "b.json")[0] == 0
    assert json.loads((tmp_path / "b.json").read_text())["env"] == V1
    for pair in itertools.permutations(("ppg-multitask", "hard")):
        code, output = stardoom("evaluate", pair[0], "--env", V0, "--opponent", pair[1])
        assert code != 0 and V1 in output
