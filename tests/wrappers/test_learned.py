"""Awareness from pixels, with the shipped networks and with users' own."""

import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.signals.layout import DOOR, PRESENT, RAY_SLOPES, field
from doom_hrl_envs.wrappers import Awareness, IntrinsicReward, WallDashGuard, vector
from doom_hrl_envs.wrappers.perception import detections, odometry
from doom_hrl_envs.wrappers.perception.collisions import slid
from doom_hrl_envs.wrappers.perception.networks import WEIGHTS, Networks
from doom_hrl_envs.wrappers.perception.readings import Reading
from doom_hrl_envs.wrappers.perception.sensor import LearnedSensor, read_all
from doom_hrl_envs.wrappers.perception.vision_model import VisionModel

FORWARD = DOOM_ACTIONS.press("move_forward")


def wander(steps, seed=0):
    return np.random.default_rng(seed).random((steps, 7)) < [0.2, 0.2, 0.8, 0.3, 0.2, 0.2, 0.2]


def test_the_vector_comes_from_frames_status_and_buttons_alone(make, monkeypatch):
    def forbidden(*_):
        raise AssertionError("the map was read")

    for name in ("doom.sensors.sensor.level_of", "doom.level.geometry.Geometry.__init__"):
        monkeypatch.setattr(f"doom_hrl_envs.{name}", forbidden)
    env = Awareness(make("Level3"), "learned")
    stack = IntrinsicReward(WallDashGuard(env))
    seen, pressed = [stack.reset(seed=1)[0]], [[0] * 7]
    for buttons in wander(40):
        observation, *_, info = stack.step(buttons)
        seen.append(observation)
        pressed.append(info["action_taken"].tolist())
    state = env.unwrapped.game.state.engine_state
    assert state.depth_buffer is None and state.labels_buffer is None
    assert not state.labels and not state.objects and not state.sectors
    assert not hasattr(env, "path_distance") and not hasattr(env, "path_direction")

    # The same vectors come again from a record that holds nothing else.
    networks, sensor = Networks(), LearnedSensor(True, True)
    for step, (observation, buttons) in enumerate(zip(seen, pressed, strict=True)):
        record = SimpleNamespace(screen=observation["screen"], status=observation["status"].tolist)
        record.buttons, record.is_fresh = buttons, step == 0
        record.tics_since = lambda before: 4 if before else None
        read_all(networks, [sensor], [record])
        assert np.array_equal(sensor.vector, observation["awareness"])


def test_it_needs_no_torch_and_opens_no_socket(python):
    script = """
import sys
def audit(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo", "socket.sendto"), event
sys.addaudithook(audit)
import gymnasium as gym, doom_hrl_envs
from doom_hrl_envs.agents import load_agent
agent = load_agent("starnet")
envs = agent.attach(gym.make_vec("StarDoom-Level1-v0", 2))
observations, infos = envs.reset(seed=0)
envs.step(agent.act(observations, infos))
envs.close()
print({"torch", "ultralytics", "cv2"} & set(sys.modules))
"""
    assert python(script).strip() == "set()"


@pytest.mark.parametrize("resolution", [(160, 120), (320, 240)])
def test_it_agrees_with_the_engine_on_unseen_maps(make, resolution):
    task = {"num_envs": 4, "split": "validation", "resolution": resolution}
    agent = load_agent("ppo-oracle")
    true = agent.attach(vector.Awareness(make("Level3", **task), depth_image=True))
    learned = vector.Awareness(make("Level3", **task), "learned", depth_image=True)
    assert learned.single_observation_space == true.single_observation_space
    (observations, infos), _ = true.reset(seed=0), learned.reset(seed=0)
    pairs = []
    for _ in range(60):
        buttons = agent.act(observations, infos)
        (observations, *_, infos), (guessed, *_, own) = true.step(buttons), learned.step(buttons)
        assert guessed in learned.observation_space and own.keys() == infos.keys()
        pairs.append([observations["awareness"], guessed["awareness"]])
    exact, guessed = np.moveaxis(pairs, 1, 0)
    for name in ("status", "weapon", "damage", "last_action", "since_use"):
        assert np.array_equal(field(exact, name), field(guessed, name))
    for name, limit in (("free", 0.025), ("moved", 0.07)):
        assert abs(field(exact, name) - field(guessed, name)).mean() < limit
    for name in ("enemy", "resource", "door"):
        first, second = (field(part, name)[..., PRESENT] for part in (exact, guessed))
        assert (first == second).mean() > 0.85 and (first * second).any()
    assert max(box[3] for boxes in learned.boxes() for box in [*boxes, [0] * 5]) <= resolution[0]


def test_it_sees_a_quests_keys(make):
    task = {"num_envs": 2, "split": "validation", "monsters": 0}
    agent = load_agent("starnet-memory-oracle")
    true = agent.attach(make("Quest1", **task))
    learned = vector.Awareness(make("Quest1", **task), "learned", version=2)
    (observations, infos), _ = true.reset(seed=0), learned.reset(seed=0)
    pairs = []
    for _ in range(150):
        buttons = agent.act(observations, infos)
        (observations, *_, infos), (guessed, *_) = true.step(buttons), learned.step(buttons)
        pairs.append([observations["awareness"], guessed["awareness"]])
    exact, guessed = np.moveaxis(pairs, 1, 0)
    assert np.array_equal(field(exact, "held"), field(guessed, "held"))
    first, second = (field(part, "key")[..., PRESENT] for part in (exact, guessed))
    assert 2 * (first * second).sum() > 0.3 * (first + second).sum() > 0


def test_a_door_is_a_lock_while_one_of_its_keys_is_missing(make, monkeypatch):
    def read(self, frame, confidence):
        door = np.float32([[DOOR, 60, 30, 100, 90, 0.9, 0]]), np.float32([200]), np.zeros(1)
        return Reading(*door, np.array([0b101]), *real(self, frame, confidence)[4:])

    real = VisionModel.read
    monkeypatch.setattr(VisionModel, "read", read)
    env = Awareness(make("Quest1", monsters=0), "learned")
    for subgoal in (0, 1):
        seen = env.reset(seed=0, options={"subgoal": subgoal})[0]["awareness"]
        missing = [1, 0, 1] * (1 - field(seen, "held"))
        assert field(seen, "lock")[PRESENT] and (field(seen, "wanted") == missing).all()
    assert field(seen, "held").any()


def test_the_movement_follows_a_slide_along_a_wall_and_a_stop(make, corridor):
    maps = corridor(start=(1000, 180, 45))
    true, learned = (Awareness(make(maps=maps), source) for source in ("engine", "learned"))
    true.reset(seed=0), learned.reset(seed=0)
    exact, guessed = (
        np.array([48 * field(env.step(FORWARD)[0]["awareness"], "moved") for _ in range(25)])
        for env in (true, learned)
    )
    assert exact[:, 1].min() < -10 and abs(exact[-1]).max() < 0.5
    # A free step is about 30 units.
    assert abs(guessed[-1]).max() < 2
    assert guessed.sum(0) == pytest.approx(exact.sum(0), abs=40)


def test_a_move_slides_along_the_wall_that_the_rays_showed():
    wall = np.float32(np.log2(30 * np.hypot(1, RAY_SLOPES) / 16) / 7)  # 30 units ahead
    assert slid(wall, 0.0, 10.0, 5.0) == pytest.approx((10, 5))
    assert slid(wall, 0.0, 30.0, 8.0) == pytest.approx((14, 8), abs=1)
    # After a quarter turn to the left, it is on the right.
    assert slid(wall, np.pi / 2, 8.0, 30.0) == pytest.approx((8, 14), abs=1)
    assert slid(0 * wall - 0.1, 0.0, 0.0, 0.0) == pytest.approx((0, 0), abs=1e-6)


def test_the_first_detector_comes_apart(make, monkeypatch):
    monkeypatch.setitem(sys.modules, "stardoom_yolo", None)
    with pytest.raises(ImportError, match=r"pip install \./yolo-weights"):
        Awareness(make(), "learned-v1")
    env = Awareness(make(), "learned", depth_model=WEIGHTS / "depth.onnx")
    assert env.reset(seed=0)[0] in env.observation_space


def test_a_state_from_before_the_vision_network_goes_on(make):
    env = Awareness(make("Level2"), "learned")
    env.reset(seed=0)
    seen = env.step(FORWARD)[0]["awareness"]
    state = env.get_state()
    for name in ("_more", "_eye", "_turned"):
        del state["wrappers"][0][1][0][name]
    other = Awareness(make("Level2"), "learned")
    other.reset(seed=1)
    assert np.array_equal(other.set_state(state)[0]["awareness"], seen)
    assert other.step(FORWARD)[0]["awareness"] == pytest.approx(
        env.step(FORWARD)[0]["awareness"], abs=0.05
    )


def test_a_batch_gives_the_same_bytes_as_single_envs(make):
    envs = vector.Awareness(
        make("Level2", num_envs=5, autoreset_mode="same_step", time_limit=2), "learned"
    )
    env = Awareness(make("Level2", time_limit=2), "learned")
    envs.reset(seed=0)
    env.reset(seed=2)
    for buttons in wander(25):
        batch, *_, infos = envs.step(np.tile(buttons, (5, 1)))
        single, _, terminated, truncated, _ = env.step(buttons)
        if terminated or truncated:
            assert np.array_equal(infos["final_obs"][2]["awareness"], single["awareness"])
            single, _ = env.reset()
        assert np.array_equal(batch["awareness"][2], single["awareness"])
        assert envs.boxes()[2] == env.boxes()


def test_a_pickled_env_goes_on_alike(make):
    env = Awareness(make("Level2"), "learned")
    env.reset(seed=0)
    env.step(FORWARD)
    with pickle.loads(pickle.dumps(env)) as copy:
        assert np.array_equal(copy.step(FORWARD)[0]["awareness"], env.step(FORWARD)[0]["awareness"])


def test_the_ablations_hide_depth_and_signs(make):
    options = {"depth": False, "exit_labels": False}
    envs = vector.Awareness(make("Tool", num_envs=6), "learned", **options)
    vectors = envs.reset(seed=0)[0]["awareness"]
    assert not field(vectors, "free").any() and not field(vectors, "signs").any()
    assert set(field(vectors, "doors").ravel()) == {0, 0.5}
    assert "sign" not in {box[0] for boxes in envs.boxes() for box in boxes}


def test_privileged_signals_leave_the_observation_alone(make):
    plain, trained_on = (Awareness(make("Level1"), "learned", privileged=p) for p in (False, True))
    true = Awareness(make("Level1"))
    for env in (plain, trained_on, true):
        env.reset(seed=0)
    new_ground = np.zeros(2)
    for buttons in wander(60):
        first, second, _ = (env.step(buttons)[0]["awareness"] for env in (plain, trained_on, true))
        assert np.array_equal(first, second) and trained_on.events == true.events
        assert trained_on.path_distance == true.path_distance
        new_ground += [env.events["new_ground"][0] for env in (plain, true)]
    assert new_ground[0] == pytest.approx(new_ground[1], rel=1) and new_ground.min() > 5


def test_dead_reckoning_is_right_in_the_open(make, corridor):
    env = Awareness(make(maps=corridor(start=(400, 128, 0))))
    frame = env.reset(seed=0)[0]["screen"]
    odometer = np.zeros(1, odometry.ODOMETER)
    for names in (["move_forward"], ["move_forward", "turn_left"], ["turn_left", "move_right"], []):
        buttons = DOOM_ACTIONS.press(*names)
        moved = field(env.step(buttons)[0]["awareness"], "moved")
        odometry.read_odometer(odometer, frame, frame, buttons, 4)
        assert odometer["clues"][0, :2] == pytest.approx(moved, abs=0.01)


def test_overlapping_boxes_of_one_family_give_way_to_the_surest():
    # (centre x, centre y, width, height, scores for enemy, health and weapon)
    anchors = [
        (10, 10, 8, 8, 0, 0.6, 0),
        (11, 10, 8, 8, 0, 0, 0.9),
        (10, 10, 8, 8, 0.5, 0, 0),
        (40, 10, 8, 8, 0, 0.4, 0),
        (80, 10, 8, 8, 0.1, 0, 0),
    ]
    outputs = np.ascontiguousarray(np.float32([anchors]).transpose(0, 2, 1))
    assert detections.decode(outputs, np.arange(3), 0.3) == pytest.approx(
        np.array([[2, 7, 6, 15, 14, 0.9, 0], [0, 6, 6, 14, 14, 0.5, 0], [1, 36, 6, 44, 14, 0.4, 0]])
    )


@given(st.integers(0, 2**32 - 1), st.floats(0.01, 1))
def test_any_output_gives_few_boxes_that_lie_in_the_frame(seed, confidence):
    outputs = np.random.default_rng(seed).random((2, 11, 300), np.float32)
    outputs[:, :4] = 220 * outputs[:, :4] - 20
    found = detections.decode(outputs, np.arange(7), confidence)
    found = detections.fit_to_frame(found, 0, 4, 1.0, 160, 120)
    _, left, top, right, bottom, score, frame = found.T
    assert ((left >= 0) & (left < right) & (right <= 160)).all()
    assert ((top >= 0) & (top < bottom) & (bottom <= 120)).all()
    assert (score >= np.float32(confidence)).all() and max((frame == 0).sum(), frame.sum()) <= 64


def constant_detector(path, rows, **metadata):
    """An ONNX file that answers `rows` to one 320x320 image."""
    import onnx

    helper, answer = onnx.helper, onnx.numpy_helper.from_array(np.float32([rows]))
    images = helper.make_tensor_value_info("images", onnx.TensorProto.FLOAT, [1, 3, 320, 320])
    output = helper.make_tensor_value_info("output0", onnx.TensorProto.FLOAT, None)
    node = helper.make_node("Constant", [], ["output0"], value=answer)
    graph = helper.make_graph([node], "detector", [images], [output])
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


def test_a_users_detector_may_have_its_own_size_and_classes(make, tmp_path):
    rows = [(140, 120, 180, 200, 0.9, 1), (0, 40, 20, 60, 0.9, 0), (20, 80, 40, 100, 0.9, 2)]
    names = "{0: 'lamp', 1: 'Enemy', 2: 'resource'}"
    path = constant_detector(tmp_path / "my model.ONNX", rows, names=names, imgsz="[320, 320]")
    envs = vector.Awareness(make(num_envs=3), "learned", detector=path)
    observations, infos = envs.reset(seed=0)
    assert envs.boxes()[2] == [("enemy", 70, 40, 90, 80), ("supply", 10, 20, 20, 30)]
    assert field(observations["awareness"], "on_target").all()
    assert infos["awareness"]["resources"].tolist() == [1, 1, 1]


def test_a_detector_whose_layout_cannot_be_read_is_refused(make, tmp_path):
    known = {"names": "{0: 'enemy', 1: 'door', 2: 'lamp'}", "imgsz": "[320, 320]"}
    for rows, more, cause in [
        ([[0.5] * 7] * 300, {}, r"shape \(1, 300, 7\)"),
        ([[0.5] * 5 + [0]] * 300, {"head": "RTDETRDecoder"}, "RT-DETR"),
        ([[0.5] * 5 + [0]] * 300, {"description": "Ultralytics rt-detr-l model"}, "RT-DETR"),
    ]:
        path = constant_detector(tmp_path / "detr.onnx", rows, **known, **more)
        with pytest.raises(ValueError, match=f"output layout that cannot be read \\({cause}"):
            Awareness(make(), "learned", detector=path)


def test_bad_models_and_arguments_are_refused(make, tmp_path):
    (tmp_path / "text.onnx").write_text("no model")
    bare = constant_detector(tmp_path / "bare.onnx", [[0] * 6])
    cats = constant_detector(tmp_path / "cats.onnx", [[0] * 6], names="{0: 'cat'}", imgsz="[8, 8]")
    for arguments, message in [
        ({"detector": tmp_path / "missing.onnx"}, "no detector file"),
        ({"detector": tmp_path / "yolo11n.pt"}, "no detector file"),
        ({"detector": tmp_path / "model.bin"}, "must be one of '.onnx', '.pt'"),
        ({"detector": tmp_path / "text.onnx"}, "not an ONNX model"),
        ({"detector": bare}, "is no detector"),
        ({"detector": cats}, "no class named any of enemy"),
        ({"detector": WEIGHTS / "depth.onnx"}, "not a stardoom-detector file"),
        ({"depth_model": WEIGHTS / "vision.onnx"}, "not a stardoom-depth-model file"),
        ({"vision": WEIGHTS / "depth.onnx"}, "not a stardoom-vision file"),
        ({"vision": bare, "detector": bare}, "would go unused"),
        ({"source": "learned-v1", "version": 2}, "knows only version 1"),
        ({"detector": 3}, "must be the path"),
        ({"confidence": 0}, "confidence must be"),
        ({"source": "engine", "detector": bare}, "needs source='learned'"),
    ]:
        with pytest.raises((ValueError, TypeError, FileNotFoundError), match=message):
            Awareness(make(), **{"source": "learned"} | arguments)
