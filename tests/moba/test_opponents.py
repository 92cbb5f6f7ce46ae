"""Bots, exported policies and functions on the other side."""

import copy

import numpy as np
import pytest

from doom_hrl_envs.agents.policies.moba import MobaAgent
from doom_hrl_envs.benchmarks.studies import balance
from doom_hrl_envs.benchmarks.studies.balance import ALL_PAIRINGS, LADDER, duel
from doom_hrl_envs.moba import HEROES, MOBA_ACTIONS, MobaParallelEnv, named
from doom_hrl_envs.moba.env import MobaEnv
from doom_hrl_envs.moba.layout import OBSERVATION_SIZE
from doom_hrl_envs.moba.opponents import Bot, load_opponent
from doom_hrl_envs.moba.state import LOSS, WIN
from doom_hrl_envs.moba.vector import MobaVectorEnv

IDLE, FORWARD = MOBA_ACTIONS.press(), MOBA_ACTIONS.press("move_forward")


def pressed(s, bot="hard"):
    """What the bot, as blue, presses most often in this scene."""
    views = s.observations[:1].repeat(99, axis=0)
    actions = Bot(bot).act(views, np.arange(99), np.zeros(99, np.int64))
    rows, counts = np.unique(actions, axis=0, return_counts=True)
    return " ".join(np.array(MOBA_ACTIONS.buttons)[rows[counts.argmax()] == 1])


def test_hard_waits_for_a_last_hit_and_takes_it(scene):
    s = scene().place((0, 0))
    s.blue["mana"] = 0
    s.minion(s.red, 2, 3)
    prey = s.minion(s.red, 4, health=110)
    s.minion(s.blue, 3, attack=30)
    assert pressed(s.step(times=2)) == ""
    prey["health"] = 40
    assert pressed(s.step()) == "attack target_minion_2"


def test_hard_dodges(scene):
    s = scene().place((-4, 0), (3.5, 0)).step(red="skill_1")
    for _ in range(4):
        s.step(pressed(s))
    assert s.red["skill_hits"] == 0


def test_hard_attacks_a_tower_only_behind_minions(scene):
    s = scene().place((4, 0))
    assert pressed(s) == "move_back"
    s = scene()
    s.minion(s.blue, 8)
    assert pressed(s.place((4, 0))) == "attack target_building"


def test_hard_heals_runs_and_recalls_when_low(scene):
    s = scene().place((0, 0), (8, 0))
    s.hero["health"], s.blue["pack_time"] = 50, 40
    assert pressed(s.step()) == "heal move_back"
    s.blue["heal_cooldown"] = 40
    assert pressed(s.place(red=(20, 0))) == "recall"


@pytest.mark.parametrize("hero", HEROES)
def test_hard_lands_every_heros_combo(scene, hero):
    s = scene(hero, "bastion").place((-3, 0), (1, 0)).unlock()
    for _ in range(24):
        s.step(pressed(s))
    assert s.blue["combos"] == 1


@pytest.mark.parametrize(("better", "worse"), LADDER)
def test_each_bot_beats_the_one_below(better, worse):
    assert np.mean(duel(Bot(better), Bot(worse), ALL_PAIRINGS, 32, 0)["outcome"] == WIN) >= 0.75


@pytest.mark.parametrize("habit", ["skills", "last_hit"])
def test_hard_needs_its_skills_and_its_last_hits(habit):
    bot = Bot("hard")
    bot.habits[habit] = 0
    assert np.mean(duel(bot, Bot("hard"), ALL_PAIRINGS, 96, 0)["outcome"] == LOSS) >= 0.65


@pytest.mark.parametrize(
    "buttons", ["", "attack move_forward", "attack target_building move_forward", "move_forward"]
)
def test_holding_the_same_buttons_does_not_beat_even_the_easy_bot(buttons):
    envs = MobaVectorEnv(16, opponent="easy", autoreset_mode="disabled")
    _, info = envs.reset(seed=0)
    actions = np.tile(MOBA_ACTIONS.press(*buttons.split()), (16, 1))
    while "running" in info["outcome"]:
        *_, info = envs.step(actions)
    assert np.mean(info["outcome"] == "win") < 0.25


def test_the_opponent_bot_needs_nothing_but_the_public_observation():
    env, pair, bot = MobaEnv(opponent="hard", side="blue"), MobaParallelEnv(), Bot("hard")
    env.reset(seed=2)
    observations, _ = pair.reset(seed=2)
    stream = np.array([pair._game.team(0, 1)["stream"]])
    for tick in range(800):
        reply = bot.act(observations["red"][None], stream, np.array([tick]))[0]
        observations, *_ = pair.step({"blue": FORWARD, "red": reply})
        assert np.array_equal(env.step(FORWARD)[0], observations["blue"])


def test_a_bot_agent_plays_alike_in_any_slot():
    envs, agent = MobaVectorEnv(3), MobaAgent("normal")
    agent.attach(envs)
    observations, info = envs.reset(seed=[7, 8, 7])
    for slot, seed in enumerate([7, 8, 7]):
        agent.begin(slot, seed)
    for _ in range(400):
        observations, *_, info = envs.step(agent.act(observations, info))
    assert np.array_equal(observations[0], observations[2])
    assert info["last_hits"].min() > 0


@pytest.mark.parametrize("batch", [(), (3,)])
def test_a_function_gets_its_own_view_in_the_envs_shape(batch):
    seen = []

    def opponent(observation):
        seen.append(observation)
        return np.broadcast_to(FORWARD, (*batch, 26))

    env = MobaVectorEnv(3, opponent=opponent) if batch else MobaEnv(opponent=opponent)
    env.reset(seed=0)
    for _ in range(2):
        env.step(np.zeros((*batch, 26)))
    assert seen[0].shape == (*batch, OBSERVATION_SIZE)
    assert (named(seen[0])["heroes"]["x"][..., 0] == np.float32(-2.8)).all()
    assert (named(seen[1])["heroes"]["x"][..., 0] > -2.8).all()


def test_a_functions_wrong_action_is_blamed_on_it():
    env = MobaEnv(opponent=lambda observation: 3)
    env.reset()
    with pytest.raises(ValueError, match="the opponent's action must have shape"):
        env.step(IDLE)


def export(path, logits, *, inputs=OBSERVATION_SIZE, version="1"):
    """A policy with fixed logits, whose memory counts its steps."""
    import onnx

    make, constant = onnx.helper, onnx.numpy_helper.from_array

    def port(name, size):
        return make.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", size])

    graph = make.make_graph(
        [
            make.make_node("Gemm", ["observation", "weights", "bias"], ["logits"]),
            make.make_node("Add", ["memory", "one"], ["next_memory"]),
        ],
        "policy",
        [port("observation", inputs), port("memory", 1)],
        [port("logits", 39), port("next_memory", 1)],
        [
            constant(np.zeros((inputs, 39), np.float32), "weights"),
            constant(np.float32(logits), "bias"),
            constant(np.ones(1, np.float32), "one"),
        ],
    )
    model = make.make_model(graph, opset_imports=[make.make_opsetid("", 17)], ir_version=9)
    make.set_model_props(model, {"stardoom_policy_version": version})
    onnx.save(model, path)
    return path


def test_a_policy_is_sampled_under_the_masks(tmp_path):
    logits = np.full(39, -50.0)
    attack, skill_1, heal = 1, 2, 5
    logits[[attack, skill_1, heal]] = 50, np.log(3), 0
    policy, count = load_opponent(export(tmp_path / "p.onnx", logits), True), 4000
    views = MobaEnv().reset(seed=0)[0][None].repeat(count, axis=0)
    actions = policy.act(views, np.arange(count), np.zeros(count, int), np.zeros((count, 1), "f4"))
    assert actions[:, :6].mean(axis=0) == pytest.approx([0, 0.75, 0, 0, 0.25, 0], abs=0.03)


def test_a_policys_memory_is_cleared_saved_and_copied(tmp_path):
    env = MobaEnv(opponent=str(export(tmp_path / "my policy.ONNX", np.zeros(39))))
    env.reset(seed=0)
    for _ in range(5):
        env.step(IDLE)
    state, twin = env.get_state(), copy.deepcopy(env)
    env.reset(seed=1)
    assert env._game.memory.item() == 0
    env.set_state(state)
    env.step(IDLE), twin.step(IDLE)
    assert env._game.memory.item() == 6
    assert env.get_state() == twin.get_state()


def test_a_wrong_policy_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"must map \{'observation': \[339\]"):
        MobaEnv(opponent=export(tmp_path / "small.onnx", np.zeros(39), inputs=7))
    with pytest.raises(ValueError, match="stardoom_policy_version 3"):
        MobaEnv(opponent=export(tmp_path / "new.onnx", np.zeros(39), version="3"))
    (tmp_path / "text.onnx").write_text("no model")
    with pytest.raises(ValueError, match="not an ONNX model"):
        MobaEnv(opponent=tmp_path / "text.onnx")
    with pytest.raises(FileNotFoundError, match="no policy file"):
        MobaEnv(opponent=tmp_path / "absent.onnx")


def test_the_balance_study_keeps_two_versions_of_the_game_out_of_one_file(tmp_path, monkeypatch):
    monkeypatch.setitem(balance.STUDIES, "ladder", (lambda *_: {"row": 1}, 1))
    balance.main(tmp_path / "out.json", "ladder", 1)
    balance.main(tmp_path / "out.json", "ladder", 1)
    with pytest.raises(ValueError, match="of version 1 of the game"):
        balance.main(tmp_path / "out.json", "ladder", 0)
