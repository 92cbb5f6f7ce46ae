"""An entrant's episodes as an array, and scores with intervals over its runs and maps."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from doom_hrl_envs.benchmarks.evaluation.doom_evaluation import FORMAT, VERSION
from doom_hrl_envs.benchmarks.evaluation.estimates import amat, estimate_scores
from doom_hrl_envs.benchmarks.evaluation.statistics import Estimate, stratified_estimate
from doom_hrl_envs.benchmarks.studies.paper.entrants import Entrant
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import read_json
from doom_hrl_envs.doom.settings import TIME_LIMIT


class Sample(NamedTuple):
    """`seconds` is [runs, maps, repeats], and NaN for a failure. `levels` has each map's."""

    seconds: np.ndarray
    levels: np.ndarray

    def on(self, level: str) -> "Sample":
        return Sample(self.seconds[:, self.levels == level], self.levels[self.levels == level])

    def scores(self) -> dict[str, Estimate]:
        return estimate_scores(self.seconds, self.levels, TIME_LIMIT)


class Results:
    """A folder of result files. A trial that has not run yet is left out."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise FileNotFoundError(f"there is no folder of results at {folder}")
        self._folder = folder

    def files(self, entrant: Entrant, task: str) -> list[dict[str, Any]]:
        paths = (trial.file(self._folder, task) for trial in entrant.trials)
        return [read_json(path, FORMAT, VERSION) for path in paths if path.exists()]

    def sample(self, entrant: Entrant, task: str, nearing: bool = False) -> Sample | None:
        if not (runs := [file["episodes"] for file in self.files(entrant, task)]):
            return None
        if len({tuple(episode["sha256"] for episode in run) for run in runs}) > 1:
            raise InputError(f"the {task} files of {entrant.name} do not have the same episodes")
        levels = np.array(list({one["sha256"]: one["level"] for one in runs[0]}.values()))
        seconds = np.array([[_seconds(one, nearing) for one in run] for run in runs], float)
        return Sample(seconds.reshape(len(runs), len(levels), -1), levels)


def time_saved(first: Sample, second: Sample) -> Estimate:
    """The seconds by which the first's AMAT is lower, on the maps that both played."""
    return stratified_estimate(
        lambda ours, theirs: amat(theirs, TIME_LIMIT) - amat(ours, TIME_LIMIT),
        [first.seconds, second.seconds],
        first.levels,
    )


def _seconds(episode: dict[str, Any], nearing: bool) -> float | None:
    if nearing:
        return episode["seconds_to_near"]
    return episode["seconds"] if episode["outcome"] == "exit" else None
