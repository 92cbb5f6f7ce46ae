"""An agent or an opponent, as the command line names it."""

import os
from typing import Any

from doom_hrl_envs.agents import Agent
from doom_hrl_envs.agents.loading import load_agent, name_of
from doom_hrl_envs.agents.protocol import env_of
from doom_hrl_envs.benchmarks.evaluation.env_options import known_env
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.registration import MOBA_ID
from doom_hrl_envs.core.tiers import FREEDOOM
from doom_hrl_envs.doom.maps.map_sets import map_names


def load_player(name: str, awareness: str | None = None, manager: str | None = None) -> Agent:
    return load_agent(name, awareness=awareness, manager=manager)


def load_any_opponent(choice: Any) -> Any:
    """What the MOBA's `opponent` takes, for anything that `load_agent` takes."""
    from doom_hrl_envs.agents.policies.moba_opponent import as_opponent
    from doom_hrl_envs.moba.opponents import BOTS, SHIPPED_POLICIES, Opponent

    if isinstance(choice, str | os.PathLike):
        text = os.fspath(choice).strip().lower()
        if text in BOTS + SHIPPED_POLICIES or text.endswith(".onnx"):
            return choice
    if isinstance(choice, Opponent):
        return choice
    try:
        return as_opponent(load_agent(choice), name_of(choice))
    except InputError as error:
        raise InputError(f"the opponent: {error}") from None


def env_for(agent: Agent | None, given: str | None, options: dict[str, Any]) -> str | None:
    """The env that was named, or else the one that the agent, an opponent or a level implies."""
    if name := given or env_of(agent):
        return known_env(name)
    if options.get("level") and not options.get("maps") and map_names(options["level"]):
        return FREEDOOM.env_id
    return MOBA_ID if options.get("opponent") else None
