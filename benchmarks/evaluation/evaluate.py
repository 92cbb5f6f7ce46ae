"""`evaluate`: one agent on any env, maps and rules."""

from collections.abc import Sequence
from typing import Any

from doom_hrl_envs.agents.loading import load_agent, name_of
from doom_hrl_envs.benchmarks.evaluation.display import Result
from doom_hrl_envs.benchmarks.evaluation.env_options import known_env, options_for
from doom_hrl_envs.benchmarks.evaluation.players import env_for
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.registration import MOBA_IDS
from doom_hrl_envs.core.tiers import PAPER_IDS

_MATCHES = 96


def evaluate(
    agent: Any,
    env: str | Sequence[str] | None = None,
    *,
    episodes: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    awareness: str | None = None,
    view: str | None = None,
    wrappers: Any = None,
    manager: str | None = None,
    **arguments: Any,
) -> Result:
    """Score an agent, with 95% intervals. Unlike the command, it plays validation maps by default.

    Args:
        agent: Anything that `load_agent` takes.
        env: An id, or several; by default the agent's own, or else Levels 1 to 5.
        episodes: On each map (1), or matches in all (96).
        seed: The same seed gives the same episodes.
        workers: Processes, in Doom; by default one for each core.
        awareness: As for `load_agent`.
        view: As for `load_agent`.
        wrappers: As for `load_agent`.
        manager: As for `load_agent`.
        arguments: The env's, such as `split`, `skill` or `monsters`; or `opponent`, any agent.

    Returns:
        What `stardoom evaluate --json` writes, as a `Result`.

    Example:
        >>> evaluate("hard", opponent="easy", episodes=2)["summary"]["win_rate"]
        1.0
    """
    player = load_agent(agent, awareness=awareness, view=view, wrappers=wrappers, manager=manager)
    options: Any = {
        "episodes": episodes,
        "seed": seed,
        "workers": workers,
        "usual_split": "validation",
    }
    return evaluate_loaded(player, name_of(agent), env, arguments, **options)


def evaluate_loaded(
    agent: Any,
    name: str,
    env: str | Sequence[str] | None,
    arguments: dict[str, Any],
    *,
    episodes: int | None,
    seed: int,
    workers: int | None,
    usual_split: str,
) -> Result:
    named = [env] if isinstance(env, str) else list(env or [])
    if not named and (implied := env_for(agent, None, arguments)):
        named = [implied]
    has_own_maps = arguments.get("maps") or arguments.get("level")
    env_ids = [known_env(one) for one in named or (PAPER_IDS[:1] if has_own_maps else PAPER_IDS)]
    moba = next((one for one in env_ids if one in MOBA_IDS), None)
    if moba and len(env_ids) > 1:
        raise InputError(f"evaluate {moba} on its own")
    options: Any = options_for(env_ids[0], arguments, usual_split) | {"seed": seed}
    if moba:
        from doom_hrl_envs.benchmarks.evaluation import moba_evaluation

        if workers not in (None, 1):
            raise InputError(f"--workers does not apply to {moba}")
        count = _MATCHES if episodes is None else episodes
        return Result(
            moba_evaluation.evaluate(agent, name, env=moba, episodes=count, prints=False, **options)
        )
    from doom_hrl_envs.benchmarks.evaluation import doom_evaluation

    options |= {"episodes": 1 if episodes is None else episodes, "workers": workers}
    return Result(doom_evaluation.evaluate(agent, name, env_ids, **options))


def print_result(result: Result) -> None:
    if result.get("env") in MOBA_IDS:
        from doom_hrl_envs.benchmarks.evaluation.moba_evaluation import print_evaluation
    else:
        from doom_hrl_envs.benchmarks.evaluation.doom_evaluation import print_evaluation
    print_evaluation(result)
