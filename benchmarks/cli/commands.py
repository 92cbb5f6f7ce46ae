"""The `stardoom` command. Each command imports its own code, so that `--help` is quick."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from doom_hrl_envs.benchmarks.cli import benchmark_commands as suite_commands
from doom_hrl_envs.benchmarks.cli import map_commands, perception_commands, training_commands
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
    known_env,
    options_for,
)
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError, StarDoomError
from doom_hrl_envs.core.files import check_writable, write_json
from doom_hrl_envs.core.registration import MOBA_ID, SKETCH_ID
from doom_hrl_envs.core.tiers import PAPER_IDS

app = typer.Typer(
    help="Doom levels and a 1v1 MOBA for hierarchical RL.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    suite_commands.benchmark,
    suite_commands.report,
    training_commands.train,
    training_commands.sweep,
    training_commands.export,
):
    app.command()(command)
app.add_typer(map_commands.app, name="maps")
app.add_typer(perception_commands.app, name="perception")

_MOBA_MATCHES = 96
# A test map that starnet nearly always finishes.
_DEMO_MAP = "level3-320016"


@app.command()
def demo(
    env: Annotated[str | None, typer.Option(help="an env id; by default Level 3")] = None,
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
    manager: Manager = None,
    opponent: Opponent = None,
    hero: Hero = None,
    opponent_hero: Hero = None,
) -> None:
    """Play one episode without a display, and write a video."""
    from doom_hrl_envs.agents import load_agent

    if not (env or maps or split or game_map or level):
        game_map = _DEMO_MAP
    env = known_env(env or "StarDoom-Level3-v0")
    doom = {
        "maps": maps,
        "split": split,
        "skill": skill,
        "monsters": monsters,
        "level": level,
        "map": game_map,
        "overlay": overlay,
        "awareness": awareness,
        "manager": manager,
    }
    options = options_for(
        env, doom, {"opponent": opponent, "hero": hero, "opponent_hero": opponent_hero}
    )
    check_writable(out)
    if env == MOBA_ID:
        from doom_hrl_envs.benchmarks.demos import moba_demos

        info = moba_demos.demo(load_agent(agent or "hard"), out=out, seed=seed, **options)
    else:
        from doom_hrl_envs.benchmarks.demos.doom_video import demo as doom_demo
        from doom_hrl_envs.benchmarks.evaluation.players import load_player

        options |= {"game_map": options.pop("map", 0), "overlay": overlay}
        name = agent or ("starnet-oracle" if env == SKETCH_ID else "starnet")
        player = load_player(name, options.pop("awareness", None), options.pop("manager", None))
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
    monsters: Monsters = None,
    level: Level = None,
    opponent: Opponent = None,
    hero: Hero = None,
    opponent_hero: Hero = None,
) -> None:
    """Play one episode yourself, in a window."""
    env = known_env(env)
    doom = {
        "maps": maps,
        "split": split,
        "skill": skill,
        "monsters": monsters,
        "level": level,
        "map": game_map,
    }
    options = options_for(
        env, doom, {"opponent": opponent, "hero": hero, "opponent_hero": opponent_hero}
    )
    if env == MOBA_ID:
        from doom_hrl_envs.benchmarks.demos import moba_demos

        moba_demos.play(seed=seed, **options)
    else:
        from doom_hrl_envs.benchmarks.demos import doom_keyboard

        print(
            _ending(
                doom_keyboard.play(env, seed=seed, game_map=options.pop("map", None), **options)
            )
        )


@app.command()
def evaluate(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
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
    monsters: Monsters = None,
    level: Level = None,
    awareness: Source = None,
    manager: Manager = None,
    workers: Workers = None,
    opponent: Opponent = None,
    hero: Hero = None,
    opponent_hero: Hero = None,
) -> None:
    """Score an agent, with 95% intervals."""
    from doom_hrl_envs.agents import load_agent

    env_ids = [known_env(name) for name in env or (PAPER_IDS[:1] if maps else PAPER_IDS)]
    if MOBA_ID in env_ids and len(env_ids) > 1:
        raise InputError(f"evaluate {MOBA_ID} on its own")
    doom: dict[str, Any] = {
        "maps": maps,
        "split": split,
        "skill": skill,
        "monsters": monsters,
        "level": level,
    }
    doom |= {"awareness": awareness, "manager": manager, "workers": workers}
    moba = {"opponent": opponent, "hero": hero, "opponent_hero": opponent_hero}
    options: dict[str, Any] = options_for(env_ids[0], doom, moba) | {"seed": seed}
    if json:
        check_writable(json)
    if env_ids == [MOBA_ID]:
        from doom_hrl_envs.benchmarks.evaluation import moba_evaluation

        options["episodes"] = _MOBA_MATCHES if episodes is None else episodes
        result = moba_evaluation.evaluate(load_agent(agent), agent, **options)
    else:
        from doom_hrl_envs.benchmarks.evaluation import doom_evaluation
        from doom_hrl_envs.benchmarks.evaluation.players import load_player

        options["episodes"] = 1 if episodes is None else episodes
        player = load_player(agent, options.pop("awareness", None), options.pop("manager", None))
        result = doom_evaluation.evaluate(player, agent, env_ids, **{"workers": None} | options)
        doom_evaluation.print_evaluation(result)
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
    monsters: Monsters = None,
    level: Level = None,
) -> None:
    """Plot which options StarNet's manager picks in which situations."""
    from doom_hrl_envs.benchmarks.evaluation.players import load_player
    from doom_hrl_envs.benchmarks.studies.manager_choices import count_choices, draw_choices

    checks.one_of(f"the ending of {out.name!r}", out.suffix.lower(), [".png"])
    for path in filter(None, (out, json)):
        check_writable(path)
    options = options_for(
        PAPER_IDS[0],
        {"maps": maps, "split": split, "skill": skill, "monsters": monsters, "level": level},
        {},
    )
    result = count_choices(load_player(agent), agent, seed, **options)
    draw_choices(result["situations"], out)
    if json:
        write_json(json, result)
    print(f"wrote {out}")


@app.command()
def record(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    out: Annotated[Path, typer.Option(help="the data set's folder, which must be new or empty")],
    env: Env = "StarDoom-Level3-v0",
    episodes: Annotated[int, typer.Option(help="in all")] = 20,
    seed: Seed = 0,
    maps: Maps = None,
    split: Annotated[str | None, typer.Option(help="Doom: by default train")] = None,
    skill: Skill = None,
    monsters: Monsters = None,
    level: Level = None,
    awareness: Source = None,
    view: View = None,
    opponent: Opponent = None,
    hero: Hero = None,
    opponent_hero: Hero = None,
) -> None:
    """Write an agent's episodes as a Minari data set."""
    from doom_hrl_envs.agents.loading import as_agent
    from doom_hrl_envs.benchmarks import recording

    env = known_env(env)
    doom: dict[str, Any] = {
        "maps": maps,
        "split": split,
        "skill": skill,
        "monsters": monsters,
        "level": level,
    }
    moba = {"opponent": opponent, "hero": hero, "opponent_hero": opponent_hero}
    options = options_for(env, doom, moba, usual_split=None)
    player = as_agent(agent, awareness, view)
    steps = recording.record(player, agent, env, out, episodes=episodes, seed=seed, **options)
    print(f"wrote {episodes} episodes of {steps:,} steps in all to {out}")


@app.command()
def speed(
    only: Annotated[
        list[str] | None,
        typer.Option(
            help="doom, wrappers, perception, sketch or moba; or the slow training, ppg or memory"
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
