"""The `stardoom` command. Each command imports its own code, so that `--help` is quick."""

import os
import sys
import sysconfig
import traceback
from pathlib import Path
from typing import Annotated, Any

import typer

from doom_hrl_envs import checks
from doom_hrl_envs.benchmarks.doom import map_commands, perception_commands
from doom_hrl_envs.files import check_writable, write_json
from doom_hrl_envs.registration import ENVS, MOBA_ID, SKETCH_ID

app = typer.Typer(
    help="Doom levels and a 1v1 MOBA for hierarchical RL.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(map_commands.app, name="maps")
app.add_typer(perception_commands.app, name="perception")

_AGENT_HELP = "a built-in name, a run folder, a checkpoint, an .onnx policy, or module:callable"
_LEVELS = [f"StarDoom-Level{n}-v0" for n in range(1, 6)]
_MOBA_MATCHES = 96
# A test map that starnet nearly always finishes.
_DEMO_MAP = "level3-320016"
Env = Annotated[str, typer.Option(help="an env id")]
Maps = Annotated[Path | None, typer.Option(help="Doom: your own WAD, or a folder of them")]
Map = Annotated[str | None, typer.Option("--map", help="Doom: a map's number or name")]
Split = Annotated[str | None, typer.Option(help="Doom: train, validation or test (the default)")]
Skill = Annotated[int | None, typer.Option(help="Doom: 1 to 5; by default 3")]
Opponent = Annotated[
    str | None, typer.Option(help="MOBA: a bot or an .onnx policy; by default normal")
]
Source = Annotated[
    str | None, typer.Option(help="Doom: engine or learned, in place of the agent's own awareness")
]
Hero = Annotated[str | None, typer.Option(help="MOBA: a hero's name or file")]
Seed = Annotated[int, typer.Option(min=0, help="the same seed gives the same episodes")]
Json = Annotated[Path | None, typer.Option("--json", help="also write the result to this file")]


@app.command()
def demo(
    env: Annotated[str | None, typer.Option(help="an env id; by default Level 3")] = None,
    agent: Annotated[
        str | None, typer.Option(help=f"{_AGENT_HELP}; by default starnet or hard")
    ] = None,
    out: Annotated[Path, typer.Option(help="an .mp4 or .gif file")] = Path("demo.mp4"),
    seed: Seed = 0,
    game_map: Map = None,
    maps: Maps = None,
    split: Split = None,
    skill: Skill = None,
    overlay: Annotated[
        bool | None,
        typer.Option(help="Doom: draw the awareness on the view; by default if the agent uses it"),
    ] = None,
    awareness: Source = None,
    opponent: Opponent = None,
    hero: Hero = None,
    opponent_hero: Hero = None,
) -> None:
    """Play one episode without a display, and write a video."""
    from doom_hrl_envs.agents import load_agent

    if not (env or maps or split or game_map):
        game_map = _DEMO_MAP
    env = _env_id(env or "StarDoom-Level3-v0")
    doom = {
        "maps": maps,
        "split": split,
        "skill": skill,
        "map": game_map,
        "overlay": overlay,
        "awareness": awareness,
    }
    options = _options_for(
        env, doom, {"opponent": opponent, "hero": hero, "opponent_hero": opponent_hero}
    )
    check_writable(out)
    if env == MOBA_ID:
        from doom_hrl_envs.benchmarks.moba import commands

        info = commands.demo(load_agent(agent or "hard"), out=out, seed=seed, **options)
    else:
        from doom_hrl_envs.benchmarks.doom.demo import demo as doom_demo
        from doom_hrl_envs.benchmarks.doom.players import load_player

        options |= {"game_map": options.pop("map", 0), "overlay": overlay}
        print("playing; the first run on a machine compiles for about a minute", file=sys.stderr)
        name = agent or ("starnet-oracle" if env == SKETCH_ID else "starnet")
        player = load_player(name, options.pop("awareness", None))
        info = doom_demo(player, env, out=out, seed=seed, **options)
    print(f"{_ending(info)}; wrote {out}")


@app.command()
def play(
    env: Env = "StarDoom-Level3-v0",
    seed: Annotated[int | None, typer.Option(min=0, help="by default, a random one")] = None,
    game_map: Map = None,
    maps: Maps = None,
    split: Split = None,
    skill: Skill = None,
    opponent: Opponent = None,
    hero: Hero = None,
    opponent_hero: Hero = None,
) -> None:
    """Play one episode yourself, in a window."""
    env = _env_id(env)
    doom = {"maps": maps, "split": split, "skill": skill, "map": game_map}
    options = _options_for(
        env, doom, {"opponent": opponent, "hero": hero, "opponent_hero": opponent_hero}
    )
    if env == MOBA_ID:
        from doom_hrl_envs.benchmarks.moba import commands

        commands.play(seed=seed, **options)
    else:
        from doom_hrl_envs.benchmarks.doom import keyboard

        print(_ending(keyboard.play(env, seed=seed, game_map=options.pop("map", None), **options)))


@app.command()
def evaluate(
    agent: Annotated[str, typer.Argument(help=_AGENT_HELP)],
    env: Annotated[
        list[str] | None, typer.Option(help="an env id, or several; by default Levels 1 to 5")
    ] = None,
    episodes: Annotated[
        int | None, typer.Option(help=f"per map (1), or matches ({_MOBA_MATCHES})")
    ] = None,
    seed: Seed = 0,
    json: Json = None,
    maps: Maps = None,
    split: Split = None,
    skill: Skill = None,
    awareness: Source = None,
    manager: Annotated[
        str | None, typer.Option(help="StarNet: learned, random, or all available workers")
    ] = None,
    opponent: Opponent = None,
    hero: Hero = None,
    opponent_hero: Hero = None,
) -> None:
    """Score an agent, with 95% intervals."""
    from doom_hrl_envs.agents import load_agent

    env_ids = [_env_id(name) for name in env or (_LEVELS[:1] if maps else _LEVELS)]
    if MOBA_ID in env_ids and len(env_ids) > 1:
        raise ValueError(f"evaluate {MOBA_ID} on its own")
    doom: dict[str, Any] = {"maps": maps, "split": split, "skill": skill}
    doom |= {"awareness": awareness, "manager": manager}
    moba = {"opponent": opponent, "hero": hero, "opponent_hero": opponent_hero}
    options: dict[str, Any] = _options_for(env_ids[0], doom, moba) | {"seed": seed}
    if json:
        check_writable(json)
    if env_ids == [MOBA_ID]:
        from doom_hrl_envs.benchmarks.moba import commands

        options["episodes"] = _MOBA_MATCHES if episodes is None else episodes
        result = commands.evaluate(load_agent(agent), agent, **options)
    else:
        from doom_hrl_envs.benchmarks.doom import evaluation
        from doom_hrl_envs.benchmarks.doom.players import load_player

        options["episodes"] = 1 if episodes is None else episodes
        player = load_player(agent, options.pop("awareness", None), options.pop("manager", None))
        result = evaluation.evaluate(player, agent, env_ids, **options)
        evaluation.print_evaluation(result)
    if json:
        write_json(json, result)


@app.command()
def choices(
    agent: Annotated[str, typer.Argument(help="a StarNet, as for evaluate")] = "starnet",
    out: Annotated[Path, typer.Option(help="the .png file to write")] = Path("choices.png"),
    seed: Seed = 0,
    json: Json = None,
    maps: Maps = None,
    split: Split = None,
    skill: Skill = None,
) -> None:
    """Plot which options StarNet's manager picks in which situations."""
    from doom_hrl_envs.benchmarks.doom.manager_choices import count_choices, draw_choices
    from doom_hrl_envs.benchmarks.doom.players import load_player

    checks.one_of(f"the ending of {out.name!r}", out.suffix.lower(), [".png"])
    for path in filter(None, (out, json)):
        check_writable(path)
    options = _options_for(_LEVELS[0], {"maps": maps, "split": split, "skill": skill}, {})
    result = count_choices(load_player(agent), agent, seed, **options)
    draw_choices(result["situations"], out)
    if json:
        write_json(json, result)
    print(f"wrote {out}")


@app.command()
def train(
    algorithm: Annotated[str, typer.Argument(help="ppo, starnet, ppg, detector or depth")],
    out: Annotated[Path, typer.Option(help="the run folder, which must be new or empty")],
    env: Annotated[
        str | None, typer.Option(help="an env id; by default Levels 1 to 5, or for ppg the MOBA")
    ] = None,
    config: Annotated[Path | None, typer.Option(help="a TOML or JSON file of settings")] = None,
    steps: Annotated[
        float | None, typer.Option(help="env steps or frames in all, such as 3e7")
    ] = None,
    seed: Annotated[int | None, typer.Option()] = None,
    device: Annotated[str | None, typer.Option(help="auto, cpu or cuda")] = None,
    flags: Annotated[
        list[str] | None, typer.Option("--set", help="any setting, as name=value")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="go on from the last checkpoint")
    ] = False,
) -> None:
    """Train an agent or a perception network. Flags override the config file."""
    from doom_hrl_envs.agents.algorithms import load_algorithm
    from doom_hrl_envs.agents.common.config import gather

    named = {"env": env and _spelled(env), "steps": steps, "seed": seed, "device": device}
    values = gather(config, flags or []) | _given(named)
    load_algorithm(algorithm, "training").train(out, values, resume)
    print(f"finished; the run is in {out}")


@app.command()
def export(
    source: Annotated[Path, typer.Argument(help="a run folder or a checkpoint")],
    out: Annotated[Path, typer.Option(help="the .onnx file to write")],
) -> None:
    """Write a trained network as an ONNX file, which runs without torch."""
    from doom_hrl_envs.agents.algorithms import algorithm_of

    checks.one_of(f"the ending of {out.name!r}", out.suffix.lower(), [".onnx"])
    check_writable(out)
    with checks.needs_extra("agents", "exporting"):
        algorithm_of(source, "exporting").export(source, out)
    print(f"wrote {out}")


@app.command()
def speed(
    only: Annotated[
        list[str] | None,
        typer.Option(
            help="doom, wrappers, perception, sketch or moba; or the slow training or memory"
        ),
    ] = None,
    scale: Annotated[float, typer.Option(min=0.001, max=100, help="multiplies each length")] = 1.0,
    json: Json = None,
) -> None:
    """Measure throughput, side by side with other envs in the same run."""
    from doom_hrl_envs.benchmarks.speed.parts import measure

    if json:
        check_writable(json)
    result = measure(only, scale)
    if json:
        write_json(json, result)


def _env_id(name: str) -> str:
    return checks.one_of("--env", _spelled(name), ENVS)


def _spelled(name: str) -> str:
    """One of our ids in its own spelling, or any other name as it is."""
    by_lower_case = {env_id.lower(): env_id for env_id in ENVS}
    bare = name.strip().removeprefix("doom_hrl_envs:").lower()
    return by_lower_case.get(bare, name)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _options_for(env_id: str, doom: dict[str, Any], moba: dict[str, Any]) -> dict[str, Any]:
    """The options of the env's own game, with defaults. Those of the other game are refused."""
    own, other = (moba, doom) if env_id == MOBA_ID else (doom, moba)
    for name in _given(other):
        raise ValueError(f"--{name.replace('_', '-')} does not apply to {env_id}")
    options = ({"opponent": "normal"} if env_id == MOBA_ID else {"split": "test"}) | _given(own)
    if options.get("map", "").isdecimal():
        options["map"] = int(options["map"])
    return options


def _ending(info: dict[str, Any]) -> str:
    outcome = "quit" if info["outcome"] == "running" else info["outcome"]
    place = f"{info['map']}: " if "map" in info else ""
    return f"{place}{outcome} after {info['seconds']:.1f} s, kills {info['kills']}"


def main() -> None:
    try:
        app(prog_name="stardoom")
    except (ValueError, TypeError, OSError, ImportError, RuntimeError) as error:
        # A fault inside a user's own agent needs its traceback.
        if os.environ.get("STARDOOM_DEBUG") or not _is_ours(error):
            raise
        sys.exit(f"error: {error}")


def _is_ours(error: BaseException) -> bool:
    """Whether the error passed only through this package, installed libraries and Python's own."""
    python = sysconfig.get_path("stdlib")
    for frame, _ in traceback.walk_tb(error.__traceback__):
        file, module = frame.f_code.co_filename, frame.f_globals.get("__name__", "")
        is_library = "-packages" in file or file.startswith((python, "<"))
        if not (is_library or module.startswith("doom_hrl_envs")):
            return False
    return True
