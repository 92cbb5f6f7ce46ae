"""The `stardoom` command. Each command imports its own code, so that `--help` is quick."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from doom_hrl_envs import __version__
from doom_hrl_envs.benchmarks.cli import (
    benchmark_commands,
    map_commands,
    perception_commands,
    training_commands,
)
from doom_hrl_envs.benchmarks.cli.options import (
    AGENT_HELP,
    Env,
    Hero,
    Json,
    Level,
    Manager,
    Map,
    Maps,
    Monsters,
    Opponent,
    Seed,
    Skill,
    Source,
    Split,
    View,
    Workers,
    Wrappers,
)
from doom_hrl_envs.benchmarks.evaluation.env_options import options_for
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError, StarDoomError
from doom_hrl_envs.core.files import check_writable, write_json
from doom_hrl_envs.core.registration import MOBA_IDS

_USUAL_ENV = "StarDoom-Level3-v0"
# Every command that takes one of these passes it on under its name.
_AGENT_FLAGS = ("awareness", "view", "wrappers", "manager")
_ENV_FLAGS = ("maps", "split", "skill", "monsters", "level", "opponent", "hero", "opponent_hero")

app = typer.Typer(
    help="Doom levels and a 1v1 MOBA for hierarchical RL.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    benchmark_commands.benchmark,
    benchmark_commands.report,
    benchmark_commands.tournament,
    training_commands.train,
    training_commands.sweep,
    training_commands.exploit,
    training_commands.export,
):
    app.command()(command)
app.add_typer(map_commands.app, name="maps")
app.add_typer(perception_commands.app, name="perception")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"stardoom {__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="print the version"),
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    env: Env = None,
    agent: Annotated[
        str | None, typer.Option(help=f"{AGENT_HELP}; by default starnet or hard")
    ] = None,
    out: Annotated[Path, typer.Option(help="an .mp4 or .gif file")] = Path("demo.mp4"),
    seed: Seed = 0,
    game_map: Map = None,
    maps: Maps = None,
    split: Split = None,
    skill: Skill = None,
    monsters: Monsters = None,
    level: Level = None,
    overlay: Annotated[
        bool | None,
        typer.Option(help="Doom: draw the awareness on the view; by default if the agent uses it"),
    ] = None,
    awareness: Source = None,
    view: View = None,
    wrappers: Wrappers = None,
    manager: Manager = None,
    opponent: Opponent = None,
    hero: Hero = None,
    opponent_hero: Hero = None,
) -> None:
    """Play one episode without a display, and write a video."""
    flags = _among(locals(), *_AGENT_FLAGS, *_ENV_FLAGS, "overlay") | {"map": game_map}
    from doom_hrl_envs.benchmarks.demos.demo import film

    print(f"{_ending(film(agent, env, out, seed, flags, 'test'))}; wrote {out}")


@app.command()
def play(
    env: Annotated[str | None, typer.Option(help="an env id; by default Level 3")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="by default, a random one")] = None,
    game_map: Map = None,
    maps: Maps = None,
    split: Split = None,
    skill: Skill = None,
    monsters: Monsters = None,
    level: Level = None,
    opponent: Opponent = None,
    hero: Hero = None,
    opponent_hero: Hero = None,
) -> None:
    """Play one episode yourself, in a window."""
    arguments = _among(locals(), *_ENV_FLAGS) | {"map": game_map}
    from doom_hrl_envs.benchmarks.evaluation.players import env_for

    env = env_for(None, env, arguments) or _USUAL_ENV
    options = options_for(env, arguments, "test")
    if env in MOBA_IDS:
        from doom_hrl_envs.benchmarks.demos import moba_demos

        moba_demos.play(env, seed=seed, **options)
    else:
        from doom_hrl_envs.benchmarks.demos import doom_keyboard

        chosen = options.pop("map", None)
        print(_ending(doom_keyboard.play(env, seed=seed, game_map=chosen, **options)))


@app.command()
def evaluate(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    env: Annotated[
        list[str] | None,
        typer.Option(help="an env id, or several; by default the agent's own, or Levels 1 to 5"),
    ] = None,
    episodes: Annotated[int | None, typer.Option(help="per map (1), or matches (96)")] = None,
    seed: Seed = 0,
    json: Json = None,
    maps: Maps = None,
    split: Split = None,
    skill: Skill = None,
    monsters: Monsters = None,
    level: Level = None,
    awareness: Source = None,
    view: View = None,
    wrappers: Wrappers = None,
    manager: Manager = None,
    opponent: Opponent = None,
    hero: Hero = None,
    opponent_hero: Hero = None,
    workers: Workers = None,
) -> None:
    """Score an agent, with 95% intervals."""
    flags, arguments = _among(locals(), *_AGENT_FLAGS), _among(locals(), *_ENV_FLAGS)
    from doom_hrl_envs.agents import load_agent
    from doom_hrl_envs.benchmarks.evaluation.evaluate import evaluate_loaded, print_result

    if json:
        check_writable(json)
    counts: dict[str, Any] = {"episodes": episodes, "seed": seed, "workers": workers}
    player = load_agent(agent, **flags)
    result = evaluate_loaded(player, agent, env, arguments, usual_split="test", **counts)
    print_result(result)
    if json:
        write_json(json, result)


@app.command()
def choices(
    agent: Annotated[str, typer.Argument(help="any agent that reports its options")] = "starnet",
    out: Annotated[Path, typer.Option(help="the .png file to write")] = Path("choices.png"),
    env: Annotated[
        str | None, typer.Option(help="an env id; by default the agent's own, or Levels 1 to 5")
    ] = None,
    seed: Seed = 0,
    json: Json = None,
    maps: Maps = None,
    split: Split = None,
    skill: Skill = None,
    monsters: Monsters = None,
    level: Level = None,
    awareness: Source = None,
    view: View = None,
    wrappers: Wrappers = None,
    manager: Manager = None,
) -> None:
    """Plot which options a manager picks in which situations."""
    flags, arguments = _among(locals(), *_AGENT_FLAGS), _among(locals(), *_ENV_FLAGS)
    from doom_hrl_envs.agents import load_agent
    from doom_hrl_envs.benchmarks.evaluation.players import env_for
    from doom_hrl_envs.benchmarks.studies.manager_choices import count_choices, draw_choices

    checks.one_of(f"the ending of {out.name!r}", out.suffix.lower(), [".png"])
    for path in filter(None, (out, json)):
        check_writable(path)
    player = load_agent(agent, **flags)
    if (env := env_for(player, env, arguments)) in MOBA_IDS:
        raise InputError("choices plots Doom's situations; in the MOBA, evaluate lists the options")
    result = count_choices(player, agent, seed, env, **options_for(_USUAL_ENV, arguments, "test"))
    draw_choices(result["situations"], out)
    if json:
        write_json(json, result)
    print(f"wrote {out}")


@app.command()
def record(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    out: Annotated[Path, typer.Option(help="the data set's folder, which must be new or empty")],
    env: Env = None,
    episodes: Annotated[int, typer.Option(help="in all")] = 20,
    seed: Seed = 0,
    maps: Maps = None,
    split: Annotated[str | None, typer.Option(help="Doom: by default train")] = None,
    skill: Skill = None,
    monsters: Monsters = None,
    level: Level = None,
    awareness: Source = None,
    view: View = None,
    wrappers: Wrappers = None,
    manager: Manager = None,
    opponent: Opponent = None,
    hero: Hero = None,
    opponent_hero: Hero = None,
) -> None:
    """Write an agent's episodes as a Minari data set."""
    flags, arguments = _among(locals(), *_AGENT_FLAGS), _among(locals(), *_ENV_FLAGS)
    from doom_hrl_envs.agents import load_agent
    from doom_hrl_envs.benchmarks import recording
    from doom_hrl_envs.benchmarks.evaluation.players import env_for

    player = load_agent(agent, **flags)
    env = env_for(player, env, arguments) or _USUAL_ENV
    options = options_for(env, arguments, usual_split=None)
    steps = recording.record(player, agent, env, out, episodes=episodes, seed=seed, **options)
    print(f"wrote {episodes} episodes of {steps:,} steps in all to {out}")


@app.command()
def speed(
    only: Annotated[
        list[str] | None,
        typer.Option(
            help="doom, wrappers, perception, sketch or moba, which are the default; or episodes, "
            "quests, restore, training, ppg or memory"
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


def _among(parameters: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: parameters[name] for name in names if name in parameters}


def _ending(info: dict[str, Any]) -> str:
    outcome = "quit" if info["outcome"] == "running" else info["outcome"]
    place = f"{info['map']}: " if "map" in info else ""
    return f"{place}{outcome} after {info['seconds']:.1f} s, kills {info['kills']}"


def main() -> None:
    try:
        app(prog_name="stardoom")
    except (StarDoomError, OSError) as error:
        if os.environ.get("STARDOOM_DEBUG"):
            raise
        sys.exit(f"error: {error}")
