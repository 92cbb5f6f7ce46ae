"""An agent and its env, as the command line names them."""

from typing import Any

from doom_hrl_envs.agents import Agent
from doom_hrl_envs.agents.loading import load_agent
from doom_hrl_envs.agents.protocol import env_of
from doom_hrl_envs.benchmarks.evaluation.env_options import known_env
from doom_hrl_envs.core.registration import MOBA_ID
from doom_hrl_envs.core.tiers import FREEDOOM
from doom_hrl_envs.doom.maps.map_sets import map_names


def load_player(name: str, awareness: str | None = None, manager: str | None = None) -> Agent:
    return load_agent(name, awareness=awareness, manager=manager)


def env_for(agent: Agent | None, given: str | None, options: dict[str, Any]) -> str | None:
    """The env that was named, or else the one that the agent, an opponent or a level implies."""
    if name := given or env_of(agent):
        return known_env(name)
    if options.get("level") and not options.get("maps") and map_names(options["level"]):
        return FREEDOOM.env_id
    return MOBA_ID if options.get("opponent") else None
