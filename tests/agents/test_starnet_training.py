import copy
import json
from pathlib import Path

import numpy as np
import pytest
import torch

from doom_hrl_envs.agents import load_agent, load_network, train
from doom_hrl_envs.agents.starnet.algorithm import StarNetAlgorithm
from doom_hrl_envs.agents.starnet.config import StarNetConfig
from doom_hrl_envs.agents.starnet.network import ROLES, StarNet
from doom_hrl_envs.agents.starnet.replay import motion_features, replay
from doom_hrl_envs.agents.starnet.teacher import StarNetTeacher
from doom_hrl_envs.agents.training.checkpoints import load_checkpoint
from doom_hrl_envs.agents.training.doom_task import DoomTask, TrainingReward
from doom_hrl_envs.agents.training.task import Progress, Stage
from doom_hrl_envs.wrappers import vector

ZOMBIEMAN, IMP, MEDIKIT = 3004, 3001, 2012


def logged(folder, name):
    rows = map(json.loads, Path(folder, "metrics.jsonl").read_text().splitlines())
    return [(row["stage"], row[name]) for row in rows if name in row]


@pytest.fixture
def played(make):
    """A learner, and its second rollout on some maps."""

    def play(maps=None, stage_name="sketch", **settings):
        torch.manual_seed(0)
        config = StarNetConfig(width=8, envs=16, minibatches=2, manager_batch=1, **settings)
        learner, stage = (
            StarNetAlgorithm(config, DoomTask(config)),
            Stage(stage_name, "sketch", 1, 16, 0.01, 0),
        )
        if config.spatial_memory:
            torch.nn.init.normal_(learner.policy.motion.from_map.weight)
        envs = make("Sketch", num_envs=16, maps=maps, time_limit=5, autoreset_mode="same_step")
        collector = learner.collector(TrainingReward(envs, config), stage, 0)
        collector.collect()
        return learner, stage, collector.collect()

    return play


def changed_roles(learner, stage, rollout):
    before = copy.deepcopy(learner.policy.state_dict())
    learner.update(rollout, Progress(stage, 0))
    after = learner.policy.state_dict()
    return {key.split(".")[0] for key in before if not before[key].equal(after[key])}


@pytest.mark.parametrize("update", ["a2c", "ppo"])
def test_an_idle_worker_gets_no_gradient(played, corridor, update):
    # With no door near and no item, only these can ever act.
    learner, stage, rollout = played(corridor((IMP, 900, 128, 0)), update=update)
    assert changed_roles(learner, stage, rollout) == {"motion", "attack", "manager"}
    for idle in (learner.policy.tool, learner.policy.resource):
        assert all(weights.grad is None for weights in idle.parameters())


def test_a_worker_learns_nothing_from_the_steps_that_it_sat_out(played):
    learner, stage, rollout = played(update="a2c")
    other, steps = copy.deepcopy(learner), rollout.steps
    is_idle = steps.choices[..., :4] < 0
    spoiled = steps._replace(
        intrinsic=steps.intrinsic + 99 * torch.nn.functional.pad(is_idle, (0, 1))
    )
    learner.update(rollout, Progress(stage, 0))
    other.update(rollout._replace(steps=spoiled), Progress(stage, 0))
    assert is_idle.flatten(0, 1).any(0).all()
    assert all(map(torch.equal, learner.policy.parameters(), other.policy.parameters()))


def test_pre_training_changes_one_worker_and_ignores_the_extrinsic_reward(played, corridor):
    learner, stage, rollout = played(corridor((ZOMBIEMAN, 500, 128, 0)), "attack")
    other, steps = copy.deepcopy(learner), rollout.steps
    assert changed_roles(learner, stage, rollout) == {"attack"}
    other.update(
        rollout._replace(steps=steps._replace(extrinsic=steps.extrinsic + 5)), Progress(stage, 0)
    )
    assert all(map(torch.equal, learner.policy.parameters(), other.policy.parameters()))


@pytest.mark.parametrize("update", ["a2c", "ppo"])
@pytest.mark.parametrize("joint_intrinsic", [True, False])
def test_only_nori_ignores_the_intrinsic_reward(played, update, joint_intrinsic):
    learner, stage, rollout = played(update=update, joint_intrinsic=joint_intrinsic)
    other, steps = copy.deepcopy(learner), rollout.steps
    learner.update(rollout, Progress(stage, 0))
    other.update(
        rollout._replace(steps=steps._replace(intrinsic=-steps.intrinsic)), Progress(stage, 0)
    )
    is_alike = all(map(torch.equal, learner.policy.parameters(), other.policy.parameters()))
    assert is_alike != joint_intrinsic


@pytest.mark.parametrize("remembers", [False, True])
def test_learning_sees_the_probabilities_and_values_that_playing_had(played, corridor, remembers):
    things = [(ZOMBIEMAN, 900, 60, 0), (MEDIKIT, 1000, 128, 0)]
    learner, _, rollout = played(corridor(*things, start=(860, 128, 0)), spatial_memory=remembers)
    acted, steps = replay(learner.policy, rollout, range(len(ROLES))), rollout.steps
    assert len(acted) == len(ROLES) and steps.ends.any()
    for role, acts in acted.items():
        chosen = acts.log_probs.gather(1, acts.choices[:, None])[:, 0]
        assert torch.allclose(chosen, steps.log_probs[..., role][acts.where], atol=1e-5)
        assert torch.allclose(acts.values, steps.values[..., role][acts.where], atol=1e-6)


@pytest.fixture
def toy(corridor, tmp_path):
    """The words that train on a short walk to the exit, past a monster's back and an item."""
    things = [(ZOMBIEMAN, 200, 128, 180), (MEDIKIT, 1100, 60, 0)]
    settings = {
        "maps": [str(corridor(*things, start=(800, 128, 30), door=0))],
        "validation_maps": [str(corridor(start=(810, 120, -30), door=0))],
        "episode_seconds": 5,
        "width": 16,
        "envs": 64,
        "minibatches": 2,
        "steps": 4096,
        "engine_share": 0,
        "engine_envs": 2,
        "engine_validation_episodes": 1,
        "random_start": 0,
    }
    (tmp_path / "toy.json").write_text(json.dumps(settings))

    def words(out, *flags, algorithm="starnet"):
        sets = [word for flag in flags for word in ("--set", flag)]
        return ["train", algorithm, "--config", tmp_path / "toy.json", "--out", out, *sets]

    return words


def test_the_default_recipe_learns_a_toy_task_and_its_export_plays_alike(stardoom, toy):
    assert stardoom(*toy("run", "steps=1.2e5", "learning_rate=0.005"))[0] == 0
    assert logged("run", "train/pass_rate")[1][1] < 0.3
    assert stardoom("export", "run", "--out", "policy.onnx")[0] == 0
    results = []
    for agent in ("run", "policy.onnx"):
        stardoom("evaluate", agent, "--maps", "corridor1.wad", "--episodes", 5, "--json", "a.json")
        results.append(json.loads(Path("a.json").read_text()))
    assert results[0]["summary"]["pass_rate"] == 1 and results[0]["summary"]["pmat"] < 8
    assert results[0]["episodes"] == results[1]["episodes"]


@pytest.mark.slow
def test_the_papers_recipe_pre_trains_each_worker_and_then_learns_jointly(stardoom, toy):
    assert stardoom(*toy("run", "recipe=paper", "steps=3e5", "pretrain_share=0.3"))[0] == 0
    practice = logged("run", "reward/intrinsic")
    assert list(dict(practice)) == ["motion", "attack", "tool", "resource"]
    motion = [reward for stage, reward in practice if stage == "motion"]
    assert sum(motion[-5:]) > sum(motion[:5])
    rates = [rate for stage, rate in logged("run", "train/pass_rate") if stage == "sketch"]
    assert sum(rates[-10:]) / 10 > sum(rates[:10]) / 10 + 0.2
    config = json.loads(Path("run/run.json").read_text())["config"]
    assert (config["update"], config["shaping"], config["envs"]) == ("a2c", False, 64)
    assert stardoom("train", "starnet", "--out", "run", "--resume")[0] == 0


def test_patience_ends_a_stage_and_keeps_the_best(stardoom, toy, monkeypatch):
    amats = iter([50, 40, 45, 41, 10])
    monkeypatch.setattr(
        "doom_hrl_envs.agents.training.doom_task.DoomTask.metrics",
        lambda _, rows: {"merit": -next(amats) if "map" in rows[0] else 0},
    )
    stardoom(*toy("run", "steps=1e5", "validate_every=2048", "patience=2", "validation_episodes=1"))
    best, last = (load_checkpoint(Path(f"run/{name}.safetensors")) for name in ("best", "last"))
    assert (best.state["steps"], last.state["steps"]) == (2 * 2048, 4 * 2048)


def test_a_teacher_speeds_learning_up(stardoom, toy):
    stardoom(*toy("teacher", "steps=4e4", "learning_rate=0.005", algorithm="ppo"))
    assert stardoom(*toy("taught", "teacher=teacher", "steps=3e4"))[0] == 0
    stardoom(*toy("alone", "steps=3e4"))
    taught, alone = (logged(run, "sketch_validation/amat")[-1][1] for run in ("taught", "alone"))
    assert taught < alone and logged("taught", "loss/teacher")[-1][1] < 0.1
    assert "set width to the same" in stardoom(*toy("wide", "teacher=teacher", "width=32"))[1]


def test_replays_bring_a_student_nearer_to_its_teacher(stardoom, toy):
    stardoom(*toy("teacher", "steps=2e4", "learning_rate=0.01"))
    for replays in (0, 8):
        stardoom(*toy(f"{replays}", "teacher=teacher", "steps=1e4", f"teacher_replays={replays}"))
    assert logged("8", "loss/teacher")[-1][1] < logged("0", "loss/teacher")[-1][1] / 2


def test_a_run_that_begins_in_the_engine_begins_with_the_teachers_whole_weight(stardoom, toy):
    flags = ("init=starnet", "teacher=starnet-oracle", "width=128", "engine_share=1", "steps=1")
    assert stardoom(*toy("run", *flags, "episode_seconds=1"))[0] == 0
    assert logged("run", "weight/teacher") == [("engine", 3)]


@pytest.mark.parametrize("chance", [0, 1])
def test_a_policy_plays_under_the_guard_that_it_trained_under(
    stardoom, toy, make, corridor, chance
):
    stardoom(*toy("run", f"guard_chance={chance}", "steps=1", "validation_episodes=1"))
    stardoom("export", "run", "--out", "policy.onnx")
    for source in ("run", "policy.onnx"):
        agent = load_agent(source)
        envs = agent.attach(make("Sketch", num_envs=16, maps=corridor(start=(40, 128, 180))))
        (observations, infos), guarded = envs.reset(seed=0), False
        for _ in range(12):
            observations, *_, infos = envs.step(agent.act(observations, infos))
            guarded |= infos["guarded"].any()
        assert guarded == chance


def test_the_threat_critic_hears_of_a_monster_behind_and_the_actor_does_not(played, corridor):
    learner, stage, rollout = played(corridor((IMP, 24, 200, 0)), threat_critic=True)
    policy, steps = learner.policy, rollout.steps
    features = motion_features(policy, rollout)
    plain = policy.motion.value(features, steps.path_distance)
    told = policy.threat_critic(features, steps.threats, plain)
    assert torch.allclose(told, steps.values[..., -1], atol=1e-5)
    assert not torch.allclose(told, policy.threat_critic(features, 0 * steps.threats, plain))
    assert "threat_critic" in changed_roles(learner, stage, rollout)

    without = StarNet(8)
    without.load_state_dict(policy.state_dict())
    inputs = steps.awareness[:, 0], torch.zeros(16, policy.memory_size)
    assert without(*inputs)[0].equal(policy(*inputs)[0])
    policy.load_state_dict(without.state_dict())


def test_a_run_goes_on_from_a_shipped_agent_and_warms_its_critics_up_first(toy, tmp_path):
    settings = json.loads((tmp_path / "toy.json").read_text()) | {"width": 128, "envs": 8}
    settings |= {"steps": 512, "validation_episodes": 1, "init": "starnet"}
    shipped = load_network("starnet").state_dict()
    for warm_up, expected in ((2, {"critic", "compass"}), (1, {"critic", "compass", "from_map"})):
        run = train("starnet", tmp_path / str(warm_up), **settings, critic_warm_up=warm_up)
        after = load_network(run / "last.safetensors").state_dict()
        changed = {key.split(".")[1] for key in after if not after[key].equal(shipped[key])}
        assert changed & {"critic", "compass", "from_map"} == expected
    with pytest.raises(ValueError, match="set spatial_memory = true"):
        train("starnet", tmp_path / "forgetful", **settings, spatial_memory=False)


def test_a_starnet_teacher_sees_the_engines_awareness_while_the_student_plays_from_pixels(make):
    teacher, agent = StarNetTeacher(load_network("starnet")), load_agent("starnet-oracle")
    true = agent.attach(make("Level2", num_envs=2))
    learned = vector.Awareness(make("Level2", num_envs=2), "learned", privileged=True)
    teacher.begin(learned)
    (observations, infos), (seen, _) = true.reset(seed=0), learned.reset(seed=0)
    for _ in range(12):
        options = agent.act(observations, infos)
        taught = teacher.watch(torch.from_numpy(seen["awareness"]))
        assert taught.numpy() == pytest.approx(agent._hierarchy.logits, abs=1e-3)
        observations, *_, infos = true.step(options)
        seen = learned.step(infos["action_taken"])[0]
        teacher.forget(np.zeros(2, bool))
    assert not np.array_equal(seen["awareness"], observations["awareness"])


def test_a_run_through_all_three_places_plays_from_pixels_with_its_ablation(stardoom, toy):
    flags = ("ablation=NoExit", "engine_share=0.02", "learned_share=0.02", "episode_seconds=1")
    assert stardoom(*toy("run", *flags, "threat_critic=true"))[0] == 0
    assert list(dict(logged("run", "loss/threat_value"))) == ["sketch"]
    assert list(dict(logged("run", "loss/value"))) == ["sketch", "engine", "learned"]
    assert load_agent("run").sensing == {"source": "learned", "depth": True, "exit_labels": False}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["recipe=best"], "recipe must be one of"),
        (["ablation=nori"], "set pretrain_share or init"),
        (["ablation=nodepth", "depth=true"], "needs depth = false"),
        (["recipe=paper", "teacher=x"], "needs update = 'ppo'"),
        (["teacher=nowhere"], "nowhere"),
        (["engine_share=0.6", "learned_share=0.6"], "at most 1"),
    ],
)
def test_a_bad_config_is_refused_before_anything_is_written(stardoom, toy, flags, message):
    code, output = stardoom(*toy("run", *flags))
    assert code == 1 and message in output and not Path("run").exists()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_run_on_cuda_plays_on_the_cpu(stardoom, toy, recipe):
    assert stardoom(*toy("run", f"recipe={recipe}", "device=cuda"))[0] == 0
    assert stardoom("evaluate", "run", "--maps", "corridor1.wad")[0] == 0
