"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.registration import ENVS, MOBA_ID

AGENT_HELP = "a built-in name, run folder, checkpoint, .onnx policy, SB3 zip or module:callable"
Env = Annotated[str, typer.Option(help="an env id")]
Maps = Annotated[Path | None, typer.Option(help="Doom: your own WAD, or a folder of them")]
Map = Annotated[str | None, typer.Option("--map", help="Doom: a map's number or name")]
Split = Annotated[str | None, typer.Option(help="Doom: train, validation or test (the default)")]
Skill = Annotated[int | None, typer.Option(help="Doom: 1 to 5; by default 3")]
Monsters = Annotated[
    float | None, typer.Option(help="Doom: the share of the monsters that appear, 0 to 1")
]
Level = Annotated[str | None, typer.Option(help="Doom: a level's name, such as E1M1 or MAP07")]
Manager = Annotated[
    str | None, typer.Option(help="one of the agent's; StarNet has learned, random and all")
]
Opponent = Annotated[
    str | None,
    typer.Option(help="MOBA: a bot, a shipped policy or an .onnx policy; by default normal"),
]
Source = Annotated[
    str | None, typer.Option(help="Doom: engine or learned, in place of the agent's own, if any")
]
Hero = Annotated[str | None, typer.Option(help="MOBA: a hero's name or file")]
Seed = Annotated[int, typer.Option(min=0, help="the same seed gives the same episodes")]
Json = Annotated[Path | None, typer.Option("--json", help="also write the result to this file")]
View = Annotated[str | None, typer.Option(help="the ActionView whose actions a function returns")]
Workers = Annotated[int | None, typer.Option(help="by default, one per core")]
Ray = Annotated[str | None, typer.Option(help="a Ray cluster's address, or auto")]


def known_env(name: str) -> str:
    return checks.one_of("--env", spelled(name), ENVS)


def spelled(name: str) -> str:
    """One of our ids in its own spelling, or any other name as it is."""
    by_lower_case = {env_id.lower(): env_id for env_id in ENVS}
    bare = name.strip().removeprefix("doom_hrl_envs:").lower()
    return by_lower_case.get(bare, name)


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def options_for(
    env_id: str, doom: dict[str, Any], moba: dict[str, Any], usual_split: str | None = "test"
) -> dict[str, Any]:
    """The options of the env's own game, with defaults. Those of the other game are refused."""
    own, other = (moba, doom) if env_id == MOBA_ID else (doom, moba)
    for name in given(other):
        raise InputError(f"--{name.replace('_', '-')} does not apply to {env_id}")
    options: dict[str, Any] = (
        {"opponent": "normal"} if env_id == MOBA_ID else {"split": usual_split}
    ) | given(own)
    if options.get("map", "").isdecimal():
        options["map"] = int(options["map"])
    return options
