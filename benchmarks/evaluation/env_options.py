"""An env's id and arguments, as a user gives them."""

from typing import Any

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.registration import ENVS, MOBA_IDS


def known_env(name: str) -> str:
    return checks.one_of("--env", spelled(name), ENVS)


def spelled(name: str) -> str:
    """One of our ids in its own spelling, or any other name as it is."""
    by_lower_case = {env_id.lower(): env_id for env_id in ENVS}
    bare = name.strip().removeprefix("doom_hrl_envs:").lower()
    return by_lower_case.get(bare, name)


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def options_for(env_id: str, options: dict[str, Any], usual_split: str | None) -> dict[str, Any]:
    """The options of the env's own game, with defaults. Those of the other game are refused."""
    own = given(options)
    for name in own:
        if (name in ("opponent", "hero", "opponent_hero")) != (env_id in MOBA_IDS):
            raise InputError(f"--{name.replace('_', '-')} does not apply to {env_id}")
    if isinstance(own.get("map"), str) and own["map"].isdecimal():
        own["map"] = int(own["map"])
    return ({"opponent": "normal"} if env_id in MOBA_IDS else {"split": usual_split}) | own
