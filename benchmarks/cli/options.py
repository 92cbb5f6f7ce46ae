"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

AGENT_HELP = (
    "a built-in name, run folder, checkpoint, .onnx policy, SB3 zip or module:name[:argument]"
)
Env = Annotated[
    str | None, typer.Option(help="an env id; by default the agent's own, or else Level 3")
]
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
Opponent = Annotated[str | None, typer.Option(help="MOBA: any agent; by default normal")]
Source = Annotated[
    str | None, typer.Option(help="Doom: engine, learned or learned-v1, in place of its own")
]
Hero = Annotated[str | None, typer.Option(help="MOBA: a hero's name or file, or all")]
Seed = Annotated[int, typer.Option(min=0, help="the same seed gives the same episodes")]
Json = Annotated[Path | None, typer.Option("--json", help="also write the result to this file")]
View = Annotated[str | None, typer.Option(help="the ActionView whose actions a function returns")]
Wrappers = Annotated[
    str | None, typer.Option(help="module:function that wraps an env as in the agent's training")
]
Workers = Annotated[int | None, typer.Option(help="by default, one per core")]
Ray = Annotated[str | None, typer.Option(help="a Ray cluster's address, or auto")]
