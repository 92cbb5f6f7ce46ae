"""Collecting frames, training on them, and scoring."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from doom_hrl_envs.agents import train
from doom_hrl_envs.agents.perception import metrics, vision, vision_network
from doom_hrl_envs.agents.perception.cell_targets import cell_targets, mirrored
from doom_hrl_envs.agents.perception.collector import collect
from doom_hrl_envs.agents.perception.dataset import Split
from doom_hrl_envs.benchmarks.cli import perception_commands
from doom_hrl_envs.core.onnx_models import OnnxModel
from doom_hrl_envs.doom.maps.map_sets import shipped_maps
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.layout import PRESENT, field
from doom_hrl_envs.wrappers import vector
from doom_hrl_envs.wrappers.perception import outputs
from doom_hrl_envs.wrappers.perception.detectors import import_ultralytics
from doom_hrl_envs.wrappers.perception.networks import WEIGHTS
from doom_hrl_envs.wrappers.perception.vision_model import VisionModel, things_in


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    """A tiny data set, whose validation frames are its training frames."""
    root, maps = tmp_path_factory.mktemp("data") / "my frames", shipped_maps("level2")[:1]
    collect(root, {"train": maps, "validation": maps}, rounds=1, seed=0)
    return root


def validations(folder, name):
    rows = map(json.loads, Path(folder, "metrics.jsonl").read_text().splitlines())
    return [row[f"validation/{name}"] for row in rows if f"validation/{name}" in row]


def box(left, height, score=1.0):
    return [0, left, 0, left + 10, height, score]


def test_average_precision_against_worked_numbers():
    truth = [np.float32([box(0, 10), box(20, 10), box(40, 4)]), np.float32([box(0, 10)])]
    found = [
        # A hit, its double, a hit on the low box, and a low phantom.
        np.float32([box(0, 10, 0.9), box(1, 10, 0.8), box(40, 4, 0.75), box(80, 4, 0.7)]),
        np.float32([box(2, 10, 0.6)]),
    ]
    # Precision at the hits is 1, 2/3 and 3/5 of four boxes; then 1 and 2/3 of three.
    assert metrics.average_precision(found, truth, [0], 0) == pytest.approx((1 + 2 / 3 + 0.6) / 4)
    assert metrics.average_precision(found, truth, [0], 6) == pytest.approx((1 + 2 / 3) / 3)
    assert metrics.average_precision(found, truth, [4], 0) is None


def test_f1_and_depth_error_against_worked_numbers():
    assert metrics.f1(np.array([1, 1, 1, 0], bool), np.array([1, 1, 0, 1], bool)) == 2 / 3
    # Level 20 is 153 units and level 10 is 81.5. The weapon's pixel is left out.
    errors = metrics.depth_errors(np.uint8([[[10, 20, 99]]]), np.uint8([[[20, 20, 0]]]))
    assert errors == pytest.approx([71.5 / 153 / 2])


def test_label_files_frames_and_targets_agree(frames):
    split = Split(frames, "train")
    names = [name.decode() for name in split.targets["name"]]
    assert sorted(path.stem for path in (frames / "images/train").iterdir()) == sorted(names)
    for name, boxes, target in zip(names, split.boxes, split.targets, strict=True):
        lines = (frames / f"labels/train/{name}.txt").read_text().split()
        kinds, x, y, width, height = np.array(lines, float).reshape(-1, 5).T
        assert kinds.tolist() == boxes[:, 0].tolist()
        assert 160 * (x - width / 2) == pytest.approx(boxes[:, 1], abs=0.01)
        assert 120 * (y + height / 2) == pytest.approx(boxes[:, 4], abs=0.01)
        assert (0 in kinds) == field(target["awareness"], "enemy")[PRESENT]
    assert len(np.unique(np.concatenate(split.boxes)[:, 0])) > 4
    assert np.array_equal(split.targets, Split(frames, "validation").targets)


def test_the_command_splits_by_map_and_overwrites_nothing(stardoom, corridor):
    first, second, third = (corridor((3004, x, 128, 0), door=0) for x in (500, 600, 700))
    words = ["perception", "collect", "--rounds", 1, "--out", "data", "--maps", first]
    words += ["--test-maps", third, "--validation-maps"]
    assert "also a validation or test map" in stardoom(*words, first)[1]
    assert not Path("data").exists() and stardoom(*words, second)[0] == 0
    splits = json.loads(Path("data/manifest.json").read_text())["splits"]
    listed = [entry["name"] for split in splits.values() for entry in split["maps"]]
    assert listed == [first.stem, second.stem, third.stem]
    assert "already in use" in stardoom(*words, second)[1]


def test_the_shipped_networks_are_scored(stardoom, frames):
    code, output = stardoom(
        "perception", "score", frames, "--json", "a.json", "--pictures", "a.jpg"
    )
    result = json.loads(Path("a.json").read_text())
    assert code == 0 and "f1 of wall dash" in output and Image.open("a.jpg").size == (1280, 960)
    assert result["ap50"]["enemies_6px"] > 0.6 and result["relative_error"]["rays"] < 0.15
    assert "has no such frames" in stardoom("perception", "score", frames, "--quests")[1]
    assert "has no test split" in stardoom("perception", "score", frames, "--split", "test")[1]


def test_a_damaged_or_unfinished_data_set_is_named(stardoom, frames):
    shutil.copytree(frames, "data")
    picture = next(Path("data/images/val").iterdir())
    picture.write_bytes(b"BM")
    assert f"{picture} is missing or damaged" in stardoom("perception", "score", "data")[1]
    Path("data/targets/val.npz").write_bytes(b"PK")
    assert "val.npz is missing or damaged" in stardoom("perception", "score", "data")[1]
    Path("data/manifest.json").unlink()
    assert "no finished data set" in stardoom("perception", "score", "data")[1]


@pytest.mark.slow
def test_the_vision_network_learns_and_its_export_runs_in_the_wrapper(stardoom, frames, make):
    settings = ["--set", f"data={frames}", "--set", "batch=8", "--set", "validate_every=1000"]
    assert stardoom("train", "vision", *settings, "--steps", 3000, "--out", "run")[0] == 0
    errors = validations("run", "ray_error")
    assert errors[-1] < min(errors[0], 0.2)
    assert stardoom("export", "run", "--out", "vision.onnx")[0] == 0
    stardoom("perception", "score", frames, "--vision", "vision.onnx", "--json", "a.json")
    exported = json.loads(Path("a.json").read_text())["relative_error"]["rays"]
    assert exported == pytest.approx(errors[-1], abs=0.02)
    envs = vector.Awareness(make(num_envs=3), "learned", vision="vision.onnx", version=2)
    assert envs.reset(seed=0)[0] in envs.observation_space


def test_quantising_keeps_a_networks_scores_and_is_done_once(stardoom, frames):
    assert stardoom("export", WEIGHTS / "vision.safetensors", "--out", "float.onnx")[0] == 0
    assert stardoom("perception", "quantise", "float.onnx", frames, "--out", "int.onnx")[0] == 0
    assert Path("int.onnx").stat().st_size < Path("float.onnx").stat().st_size / 3
    images = Split(frames, "validation").frames(np.arange(8))
    exact, rounded = (VisionModel(Path(name)) for name in ("float.onnx", "int.onnx"))
    gaps = [exact.read(image, 0.4).free - rounded.read(image, 0.4).free for image in images]
    assert 0 < np.abs(gaps).mean() < 0.01
    again = stardoom("perception", "quantise", "int.onnx", frames, "--out", "again.onnx")
    assert "quantised already" in again[1]


@pytest.mark.parametrize(("chance_of_short", "chosen"), [(1, 10), (0.4, 10), (0.1, 40), (0, 40)])
def test_a_ray_in_doubt_leans_to_its_shorter_length_and_never_lies_between(chance_of_short, chosen):
    chances = torch.zeros(1, vision_network.BINS, layout.RAYS)
    chances[:, 10], chances[:, 40] = chance_of_short, 1 - chance_of_short
    free = vision_network.VisionNetwork().lengths(chances.log())[0].numpy()
    bins = (free - vision_network.STRETCH - vision_network.FIRST_BIN) / vision_network.BIN_WIDTH
    assert (np.floor(bins) == chosen).all()


def test_the_vision_network_trains_only_on_a_data_set_with_its_labels(stardoom, frames):
    words = ["train", "vision", "--steps", 4, "--set", "batch=2", "--set", "validation_frames=2"]
    manifest = shutil.copytree(frames, Path("old")) / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 1}))
    assert "collect it again" in stardoom(*words, "--set", "data=old", "--out", "refused")[1]
    assert stardoom(*words, "--set", f"data={frames}", "--out", "run")[0] == 0
    assert stardoom(*words, "--set", f"data={frames}", "--init", "vision", "--out", "more")[0] == 0
    assert validations("more", "ray_error")[0] < 0.25 < validations("run", "ray_error")[0]


def test_rare_frames_show_what_a_quest_needs_and_join_the_batches(stardoom, frames, monkeypatch):
    monkeypatch.setattr(
        perception_commands, "_MAPS_A_RUNG", {"train": 1, "validation": 0, "test": 0}
    )
    monkeypatch.setattr(perception_commands, "LADDER", ("quest1",))
    assert stardoom("perception", "collect", "--rare", "--out", "rare")[0] == 0
    rare = Split(Path("rare"), "train")
    kinds = [
        set(things[:, 0].tolist()) & {layout.KEY, layout.LOCK, layout.LEVER}
        for things in rare.things
    ]
    assert np.mean([bool(own) for own in kinds]) > 0.3 and len(set().union(*kinds)) >= 1

    read, frame = [], Split.frame
    monkeypatch.setattr(Split, "frame", lambda s, n: read.append(len(s)) or frame(s, n))
    settings = {"data": frames, "rare_data": "rare", "steps": 64, "validation_frames": 2}
    train("vision", "run", **settings)
    assert 4 <= read.count(len(rare)) <= 20


def test_the_one_frame_with_hurting_floor_is_drawn_more_often(frames, monkeypatch, tmp_path):
    read, frame, vectors = [], Split.frame, Split.vectors

    def with_one_hazard(split, indices):
        found = vectors(split, indices).copy()
        field(found, "hazard_rays")[:] = (np.asarray(indices) == 5)[:, None]
        return found

    monkeypatch.setattr(vision, "_HAZARD_SHARE", 0.5)
    monkeypatch.setattr(Split, "vectors", with_one_hazard)
    monkeypatch.setattr(Split, "frame", lambda s, n: read.append(n) or frame(s, n))
    train("vision", tmp_path / "run", data=frames, steps=32, batch=32, validation_frames=2)
    assert 10 <= read.count(5) <= 24


@given(st.integers(0, 2**32 - 1), st.booleans())
def test_cells_that_meet_their_targets_give_back_the_things(seed, is_mirrored):
    rng = np.random.default_rng(seed)
    # One in each third of the frame, as a cell can tell of only one body.
    kinds, sizes = rng.choice([0, 1, 4, 5, 6, 7], 3), rng.integers(1, 40, (3, 2))
    corners = rng.integers(0, [8, 80], (3, 2)) + np.outer([0, 56, 112], [1, 0])
    middles = (corners[:, 0] + sizes[:, 0] * rng.random(3)) / 80 - 1
    columns = [kinds, corners, corners + sizes, rng.uniform(20, 700, 3), middles, [0] * 3]
    things = np.column_stack(columns).astype(np.float32)
    things = mirrored(things)[::-1] if is_mirrored else things
    targets, cells = cell_targets([things]), np.zeros((outputs.CHANNELS, 30, 40), np.float32)
    cells[: outputs.BODY] = 20 * targets.scores[0] - 16
    for first in (outputs.BODY, outputs.FACE):
        cells[first : first + outputs.MEASURES, *targets.places[1:]] = targets.measures.T
    found, distances, seen_middles, _ = things_in(cells, 0.9)
    order = found[:, 1].argsort()
    assert found[order, :5].tolist() == things[:, :5].tolist()
    assert distances[order] == pytest.approx(things[:, 5], rel=1e-3)
    assert seen_middles[order] == pytest.approx(things[:, 6], abs=1e-3)


@pytest.mark.slow
def test_the_depth_model_learns_and_its_export_runs_in_the_wrapper(stardoom, frames, make):
    settings = ["--set", f"data={frames}", "--set", "batch=8", "--set", "validate_every=400"]
    assert stardoom("train", "depth", *settings, "--steps", 1200, "--out", "run")[0] == 0
    errors = validations("run", "depth")
    assert errors[-1] < min(errors[0], 0.3)
    assert stardoom("export", "run", "--out", "depth.onnx")[0] == 0
    stardoom("perception", "score", frames, "--depth-model", "depth.onnx", "--json", "a.json")
    assert json.loads(Path("a.json").read_text())["relative_error"]["depth"] < 0.4
    envs = vector.Awareness(make(num_envs=3), "learned", depth_model="depth.onnx")
    assert envs.reset(seed=0)[0] in envs.observation_space
    assert "no agent" in stardoom("evaluate", "run")[1]
    assert "--set data=DIR" in stardoom("train", "depth", "--out", "other")[1]


def test_an_interrupted_fit_resumes_to_the_same_weights(stardoom, frames, monkeypatch):
    from doom_hrl_envs.agents.training.checkpoints import load_checkpoint
    from doom_hrl_envs.agents.training.run import Run

    words = ["train", "depth", "--set", f"data={frames}", "--steps", 24, "--device", "cpu"]
    words += ["--set", "batch=4", "--set", "checkpoint_seconds=0", "--set", "validation_frames=4"]
    stardoom(*words, "--out", "whole")

    def fail_midway(run, steps, text):
        if steps == 16:
            raise RuntimeError("power cut")

    with monkeypatch.context() as patch:
        patch.setattr(Run, "show", fail_midway)
        with pytest.raises(RuntimeError, match="power cut"):
            stardoom(*words, "--out", "broken")
    assert stardoom("train", "depth", "--out", "broken", "--resume")[0] == 0
    whole, broken = (load_checkpoint(Path(n, "last.safetensors")) for n in ("whole", "broken"))
    assert all(tensor.equal(broken.tensors[key]) for key, tensor in whole.tensors.items())


@pytest.mark.slow
def test_the_detector_learns_and_exports(stardoom, frames):
    settings = ["--set", f"data={frames}", "--set", "batch=8"]
    assert stardoom("train", "detector", *settings, "--steps", 2000, "--out", "run")[0] == 0
    assert stardoom("export", "run", "--out", "detector.onnx")[0] == 0
    stardoom("perception", "score", frames, "--detector", "detector.onnx", "--json", "a.json")
    exported = json.loads(Path("a.json").read_text())["ap50"]["enemies_6px"]
    assert exported > 0.2 and exported == pytest.approx(
        validations("run", "enemies_6px")[0], abs=0.02
    )
    assert not list(Path("run").rglob("*.pt"))
    assert OnnxModel.read(Path("detector.onnx"), "detector", 2**30).inputs["images"][0] == "batch"


@pytest.mark.parametrize("model", [pytest.param("yolov3", marks=pytest.mark.slow), "yolo26n.yaml"])
def test_other_ultralytics_models_train(stardoom, frames, model):
    words = ["train", "detector", "--set", f"data={frames}", "--steps", 2, "--out", "run"]
    words += ["--set", "batch=2", "--set", "validation_frames=2", "--set"]
    assert "there is no model 'yolo99'" in stardoom(*words, "model=yolo99")[1]
    assert stardoom(*words, f"model={model}")[0] == 0 and validations("run", "merit")


def test_ultralytics_reads_the_data_and_its_own_files_run_in_the_wrapper(frames, make, tmp_path):
    ultralytics = import_ultralytics("this test")
    from ultralytics.data import YOLODataset

    from doom_hrl_envs.agents.perception.detector import Yolo

    data = ultralytics.utils.YAML.load(frames / "data.yaml")
    names = dict(enumerate(data["names"]))
    dataset = YOLODataset(str(frames / data["train"]), data={"names": names}, augment=False)
    assert (
        sum(len(row["cls"]) for row in dataset.labels)
        == Split(frames, "train").targets["boxes"].sum()
    )

    # Untrained, but with the batch's statistics, so that its answers depend on the frame.
    import torch

    torch.manual_seed(0)
    network = Yolo("stardoom-yolo.yaml").yolo
    images = torch.from_numpy(Split(frames, "train").frames(np.arange(8))).permute(0, 3, 1, 2) / 255
    for _ in range(100):
        network(images[:, :, :96])
    for head in network.model[-1].cv3:
        torch.nn.init.constant_(head[-1].bias, -2)
    network.names, network.args = names, {"imgsz": 160, "task": "detect"}
    torch.save({"model": network, "train_args": network.args}, tmp_path / "own.pt")
    exported = ultralytics.YOLO(tmp_path / "own.pt").export(
        format="onnx", imgsz=(128, 160), simplify=False
    )
    surest = []
    for detector in (tmp_path / "own.pt", exported):
        envs = vector.Awareness(make(num_envs=3), "learned", detector=detector, confidence=0.1)
        envs.reset(seed=0)
        surest.append([boxes[0] for boxes in envs.boxes()])
    assert surest[0] == surest[1]
