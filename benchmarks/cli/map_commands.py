"""`stardoom maps`: generating, listing, checking and drawing maps."""

import functools
import math
from pathlib import Path
from typing import Annotated, Any

import typer
from PIL import ImageDraw, ImageOps

from doom_hrl_envs.benchmarks.cli.options import Ray, Workers
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import atomic_path
from doom_hrl_envs.core.progress import progress_bar
from doom_hrl_envs.doom.maps import map_sets, things
from doom_hrl_envs.doom.maps.map_sets import LEVELS, SPLITS, GameMap
from doom_hrl_envs.doom.maps.wad import WadError

app = typer.Typer(help="Generate, list, check and draw maps.", no_args_is_help=True)

Source = Annotated[
    Path | None, typer.Argument(help="a WAD or a folder of them; by default the shipped maps")
]
Level = Annotated[str | None, typer.Option(help=f"only one of {', '.join(LEVELS)}")]
Split = Annotated[str | None, typer.Option(help=f"only one of {', '.join(SPLITS)}")]
_PICTURE_SIZE = (1200, 1000)
_TITLE_HEIGHT, _LEGEND_HEIGHT = 64, 40


@app.command()
def generate(
    out: Annotated[Path, typer.Option(help="the folder to fill; finished maps in it are kept")],
    preset: Annotated[str, typer.Option("--preset", "--level", help=", ".join(LEVELS))] = "level3",
    count: Annotated[int, typer.Option(help="how many maps")] = 10,
    seed: Annotated[
        int | None, typer.Option(help="the first seed; by default, an unused one")
    ] = None,
    workers: Workers = None,
    ray: Ray = None,
) -> None:
    """Make maps, with Oblige except for quest1 to quest3. Run it again to resume."""
    from doom_hrl_envs.benchmarks.parallel import in_order
    from doom_hrl_envs.doom.generator import generate_maps

    remote = functools.partial(in_order, workers=workers, ray=ray) if ray else None
    with progress_bar("maps", count) as bar:
        on_map = functools.partial(bar, advance=1)
        made = generate_maps(out, preset.lower(), count, seed, workers, on_map, remote)
    print(f"{len(made)} maps in {out}, seeds {made[0]['seed']} to {made[-1]['seed']}")
    shipped = {entry["sha256"]: entry for entry in map_sets.shipped_manifest()}
    for entry in made:
        if twin := shipped.get(entry["sha256"]):
            print(f"{entry['name']} is identical to a shipped {twin['split']} map")


@app.command("list")
def list_maps(source: Source = None, level: Level = None, split: Split = None) -> None:
    """One line per map: name, split, seed, route length, monsters at skill 3, and hash."""
    chosen = _chosen(source, level, split)
    print(f"{'name':<22} {'split':<10} {'seed':>8} {'route':>6} {'monsters':>8}  sha256")
    for game_map, entry in chosen:
        split_name, seed, route = (entry.get(key, "-") for key in ("split", "seed", "route"))
        monsters, sha256 = _monsters(game_map), game_map.sha256[:12]
        print(f"{game_map.name:<22} {split_name:<10} {seed:>8} {route:>6} {monsters:>8}  {sha256}")


@app.command()
def check(
    source: Source = None,
    level: Level = None,
    split: Split = None,
    regenerate: Annotated[
        bool, typer.Option(help="also make each map again from its seed")
    ] = False,
) -> None:
    """Check each map's hash, that it is no copy of another, and that its exit can be reached."""
    chosen = _chosen(source, level, split)
    faults: list[str] = []
    names: dict[str, str] = {}
    if source and source.is_dir():
        present = {game_map.name for game_map, _ in chosen}
        faults = [
            f"{name}: in the manifest, but missing" for name in _entries(source).keys() - present
        ]
    with progress_bar("maps", len(chosen)) as bar:
        for game_map, entry in chosen:
            if game_map.sha256 in names:
                faults.append(f"{game_map.name}: the same map as {names[game_map.sha256]}")
            names[game_map.sha256] = game_map.name
            faults += [
                f"{game_map.name}: {fault}" for fault in _faults(game_map, entry, regenerate)
            ]
            bar(advance=1)
    print(*faults, f"{len(chosen)} maps checked, {len(faults)} faults", sep="\n")
    if faults:
        raise typer.Exit(1)


@app.command()
def show(
    name: Annotated[str, typer.Argument(help="a shipped map's name, a WAD, or a map in --maps")],
    out: Annotated[Path | None, typer.Option(help="the picture; by default NAME.png")] = None,
    maps: Annotated[Path | None, typer.Option(help="the WAD or folder that holds NAME")] = None,
    skill: Annotated[int, typer.Option(help="whose monsters to draw, 1 to 5")] = 3,
) -> None:
    """Draw a map from above, with its start, exit, monsters, subgoals and shortest path."""
    from doom_hrl_envs.doom.level.geometry import geometry_of
    from doom_hrl_envs.doom.level.picture import BACKGROUND, COLOURS, MapPicture

    checks.whole_number("skill", skill, 1, 5)
    if maps is None and (Path(name).is_file() or name.lower().endswith(".wad")):
        game_map = map_sets.load_maps(name)[0]
    else:
        pool = [game_map for game_map, _ in _chosen(maps, None, None)]
        game_map = pool[map_sets.map_index(pool, int(name) if name.isdecimal() else name)]
    out = out or Path(f"{game_map.name.replace(':', '-')}.png")
    checks.one_of(f"the ending of {out.name!r}", out.suffix.lower(), (".png", ".jpg"))
    geometry = geometry_of(game_map)
    width, height = _PICTURE_SIZE
    image, _ = MapPicture(geometry, width, height - _TITLE_HEIGHT - _LEGEND_HEIGHT).overview(skill)
    image = ImageOps.expand(image, (0, _TITLE_HEIGHT, 0, _LEGEND_HEIGHT), BACKGROUND)
    draw = ImageDraw.Draw(image)
    length = geometry.route_length
    route = f"route {length:,.0f} units" if math.isfinite(length) else "no route found"
    draw.text((12, 10), f"{game_map.name}: {route}", fill="white", font_size=20)
    if len(geometry.legs) > 1:
        order = ", ".join(f"{n}. {leg.name}" for n, leg in enumerate(geometry.legs, 1))
        draw.text((12, 38), order, fill="white", font_size=16)
        print(order)
    _legend(draw, {name: colour for name, colour in COLOURS.items() if name != "route"})
    with atomic_path(out) as scratch:
        image.save(scratch)
    print(f"wrote {out}")


def _legend(draw: ImageDraw.ImageDraw, colours: dict[str, Any]) -> None:
    x, y = 20.0, _PICTURE_SIZE[1] - 20
    for name, colour in colours.items():
        draw.circle((x, y), 7, fill=colour)
        draw.text((x + 14, y), name, fill="white", font_size=16, anchor="lm")
        x += draw.textlength(name, font_size=16) + 44


def _entries(folder: Path) -> dict[str, dict[str, Any]]:
    has_manifest = (folder / "manifest.json").exists()
    return (
        {entry["name"]: entry for entry in map_sets.read_manifest(folder)} if has_manifest else {}
    )


def _chosen(
    source: Path | None, level: str | None, split: str | None
) -> list[tuple[GameMap, dict[str, Any]]]:
    """Each map with its manifest entry, which is empty if it has none."""
    if source is not None:
        if level or split:
            raise InputError("--level and --split choose among the shipped maps; leave them out")
        entries = _entries(source if source.is_dir() else source.parent)
        return [
            (game_map, entries.get(game_map.name, {})) for game_map in map_sets.load_maps(source)
        ]
    levels = [checks.one_of("--level", level.lower(), LEVELS)] if level else LEVELS
    splits = [checks.one_of("--split", split.lower(), SPLITS)] if split else SPLITS
    return [
        (GameMap(entry["name"], entry["sha256"], entry["preset"]), entry)
        for entry in map_sets.shipped_manifest()
        if entry["preset"] in levels and entry["split"] in splits
    ]


def _monsters(game_map: GameMap) -> int:
    return len(
        things.of_types(things.present(map_sets.data_of(game_map).things, 3), things.MONSTERS)
    )


def _faults(game_map: GameMap, entry: dict[str, Any], regenerate: bool) -> list[str]:
    from doom_hrl_envs.doom.generator import lumps_of
    from doom_hrl_envs.doom.level.geometry import Geometry
    from doom_hrl_envs.doom.level.quests import blocker_of
    from doom_hrl_envs.doom.maps.unmodelled import geometry_gaps, warn_of_gaps

    faults, sha256 = [], map_sets.hash_lumps(game_map.lumps())
    if entry and sha256 != entry["sha256"]:
        faults.append("its hash is not the manifest's")
    if regenerate and not entry:
        faults.append("no manifest gives its seed")
    elif regenerate:
        remade = lumps_of(checks.one_of("preset", entry["preset"], LEVELS), int(entry["seed"]))
        if map_sets.hash_lumps(remade) != sha256:
            faults.append(f"seed {entry['seed']} gives another map")
    try:
        geometry = Geometry(game_map)
    except WadError as error:
        return [*faults, str(error)]
    warn_of_gaps("routes leave", [game_map], geometry_gaps)
    if math.isinf(geometry.route_length):
        reason = blocker_of(game_map)
        faults.append(f"no walk to an exit was found{': ' * bool(reason)}{reason}")
    return faults
