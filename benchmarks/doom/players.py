"""An agent by name, as the command line's flags change it."""

from doom_hrl_envs import checks
from doom_hrl_envs.agents import Agent, load_agent
from doom_hrl_envs.agents.aware import AwareAgent
from doom_hrl_envs.agents.starnet.agent import MANAGERS, StarNetAgent
from doom_hrl_envs.wrappers.sensing import SOURCES


def load_player(name: str, awareness: str | None = None, manager: str | None = None) -> Agent:
    agent = load_agent(name)
    if awareness:
        if not isinstance(agent, AwareAgent):
            raise ValueError(f"--awareness does not apply to {name}, which is no learned policy")
        agent.sensing["source"] = checks.one_of("--awareness", awareness.lower(), SOURCES)
    if manager:
        if not isinstance(agent, StarNetAgent):
            raise ValueError(f"--manager does not apply to {name}, which is no StarNet")
        agent.manager = checks.one_of("--manager", manager.lower(), MANAGERS)
    return agent
