"""`stardoom perception`: collecting frames, and scoring networks on them."""

import itertools
from pathlib import Path
from typing import Annotated

import typer

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.files import check_writable, write_json
from doom_hrl_envs.core.tiers import LADDER, PAPER_LEVELS
from doom_hrl_envs.doom.maps.map_sets import SPLITS, GameMap, refuse_held_out, select_maps

app = typer.Typer(
    help="Frames to learn awareness from, and scores.", no_args_is_help=True, rich_markup_mode=None
)
Wads = Annotated[list[Path] | None, typer.Option(help="WADs or folders, in place of that split")]
_MAPS_A_RUNG = {"train": 20, "validation": 5, "test": 10}


@app.command()
def collect(
    out: Annotated[Path, typer.Option(help="a new or empty folder")],
    maps: Wads = None,
    validation_maps: Wads = None,
    test_maps: Wads = None,
    extra_maps: Annotated[list[Path] | None, typer.Option(help="more to train on")] = None,
    quests: Annotated[bool, typer.Option("--quests", help="add frames of the quests")] = False,
    extra_quest_maps: Annotated[list[Path] | None, typer.Option(help="more to train on")] = None,
    rounds: Annotated[int, typer.Option(help="each gives about 85 frames a training map")] = 2,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    rare: Annotated[
        bool, typer.Option("--rare", help="only the quests' keys, locks, levers and gates")
    ] = False,
) -> None:
    """Collect engine-labelled frames from Levels 1 to 5, in ultralytics' format."""
    from doom_hrl_envs.agents.perception import collector

    own = zip(SPLITS, (maps, validation_maps, test_maps), strict=True)
    splits = {split: select_maps(PAPER_LEVELS, split, given or None) for split, given in own}
    if extra_maps:
        splits["train"] += select_maps(PAPER_LEVELS, None, extra_maps)
    more: dict[str, tuple[GameMap, ...]] = dict.fromkeys(SPLITS, ())
    for split, rung in itertools.product(SPLITS, LADDER * (quests or rare)):
        more[split] += select_maps(rung, split, None)[: _MAPS_A_RUNG[split]]
    if extra_quest_maps:
        more["train"] += select_maps(LADDER[-1], None, extra_quest_maps)
    train, validation, test = (splits[split] + more[split] for split in SPLITS)
    refuse_held_out(train, validation + test)
    if rare:  # for training alone, so no test map is played
        splits = {"train": (), "validation": ()}
    sources = collector.RARE_SOURCES if rare else collector.SOURCES
    print(f"{collector.collect(out, splits, rounds, seed, more, sources):,} frames in {out}")


@app.command()
def score(
    data: Annotated[Path, typer.Argument(help="a folder from `collect`")],
    split: Annotated[str, typer.Option(help="train, validation or test")] = "validation",
    quests: Annotated[bool, typer.Option("--quests", help="on its frames of quests")] = False,
    awareness: Annotated[str, typer.Option(help="learned or learned-v1")] = "learned",
    vision: Annotated[Path | None, typer.Option(help="an .onnx file")] = None,
    detector: Annotated[Path | None, typer.Option(help="an .onnx or .pt file")] = None,
    depth_model: Annotated[Path | None, typer.Option(help="an .onnx file")] = None,
    confidence: Annotated[float | None, typer.Option(min=0.005, max=1)] = None,
    json: Annotated[Path | None, typer.Option("--json", help="also write the result here")] = None,
    pictures: Annotated[Path | None, typer.Option(help="a .jpg or .png of examples")] = None,
) -> None:
    """Score the shipped networks, or your own."""
    from doom_hrl_envs.benchmarks.evaluation import perception
    from doom_hrl_envs.wrappers.perception.networks import Networks
    from doom_hrl_envs.wrappers.sensing import SOURCES

    checks.one_of("--split", split.lower(), SPLITS)
    if pictures:
        checks.one_of(f"the ending of {pictures.name!r}", pictures.suffix.lower(), (".jpg", ".png"))
    for path in filter(None, (json, pictures)):
        check_writable(path)
    source = checks.one_of("--awareness", awareness.lower(), SOURCES[1:])
    networks = Networks(source, vision, detector, depth_model, confidence)
    result = perception.score(networks, data, split.lower(), pictures, quests)
    perception.print_score(result)
    if json:
        write_json(json, result)


@app.command()
def quantise(
    network: Annotated[Path, typer.Argument(help="a vision network, from `stardoom export`")],
    data: Annotated[Path, typer.Argument(help="a folder from `collect`")],
    out: Annotated[Path, typer.Option(help="the .onnx file to write")],
) -> None:
    """Turn a vision network's layers into 8-bit integers, which run about twice as fast."""
    check_writable(out)
    with checks.needs_extra("agents", "quantising"):
        from doom_hrl_envs.agents.perception.quantise import quantise

        quantise(network, data, out)
    print(f"wrote {out}")
