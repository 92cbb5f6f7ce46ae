"""An agent by name, as the command line's flags change it."""

from doom_hrl_envs.agents import Agent
from doom_hrl_envs.agents.loading import as_agent
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError


def load_player(name: str, awareness: str | None = None, manager: str | None = None) -> Agent:
    agent = as_agent(name, awareness)
    if manager:
        if not (managers := getattr(agent, "managers", ())):
            raise InputError(f"--manager does not apply to {name}, which has no choice of managers")
        agent.manager = checks.one_of("--manager", manager.lower(), managers)  # type: ignore[attr-defined]
    return agent
