"""What workers are told, when other people's wrappers lie between them and the awareness."""

from collections.abc import Sequence
from typing import Any

from doom_hrl_envs.core.contract import HasEvents
from doom_hrl_envs.core.errors import UsageError
from doom_hrl_envs.wrappers.intrinsic_reader import IntrinsicReader
from doom_hrl_envs.wrappers.offers import HasIntrinsic, find, layers
from doom_hrl_envs.wrappers.saves import is_harmless
from doom_hrl_envs.wrappers.stack import observation_keys, refuse_inside, require_arrays
from doom_hrl_envs.wrappers.tallies import TallyReader
from doom_hrl_envs.wrappers.workers import RAW_AWARENESS, AwarenessWorker


class WorkerInputs:
    """Call `info` once after each reset and step, before the other two."""

    def __init__(self, env: Any, workers: Sequence[Any], name: str) -> None:
        require_arrays(env, name)
        # An option would run on from one episode into the next.
        refuse_inside(env, name, "Autoreset")
        self._reads_awareness = any(isinstance(worker, AwarenessWorker) for worker in workers)
        if self._reads_awareness and "awareness" not in observation_keys(env):
            raise UsageError(
                "these workers need obs['awareness']; wrap the env in Awareness first, and put "
                f"any view or flattening outside {name}"
            )
        is_changed = not all(map(is_harmless, layers(env)))
        source = find(env, HasEvents) if is_changed else None
        self._reader = TallyReader(source) if source else None
        self._intrinsic = None
        if is_changed and find(env, HasIntrinsic) is not None:
            self._intrinsic = IntrinsicReader(env, needs_awareness=False)

    def info(self, info: dict[str, Any]) -> dict[str, Any]:
        """With the intrinsic rewards of all the game steps that a repeat has made one."""
        if self._reader:
            self._reader.refresh()
        return info | self._intrinsic.columns(self._intrinsic.read()) if self._intrinsic else info

    def reached(self, observations: Any) -> Any:
        """The batch that a step led to, before any reset."""
        return self._with_awareness(observations, "reached")

    def now(self, observations: Any) -> Any:
        return self._with_awareness(observations, "now")

    def _with_awareness(self, observations: Any, which: str) -> Any:
        if self._reader is None or not self._reads_awareness:
            return observations
        return observations | {RAW_AWARENESS: getattr(self._reader.tally, which)}
