"""A user's own Stable-Baselines3 zip. It holds pickles, which can run code as they load."""

import json
import pickle
import re
import sys
import zipfile
from pathlib import Path
from typing import Any

import sb3_contrib
import stable_baselines3
from stable_baselines3.common.vec_env import VecNormalize

from doom_hrl_envs.agents.feudal import FeUdal
from doom_hrl_envs.agents.policies.normalisation import saw_normalised
from doom_hrl_envs.core.errors import InputError, MissingModuleError
from doom_hrl_envs.core.files import read_limited

MAX_BYTES = 2**30
# A word in the policy's module -> a class that can load it. PPO's policy is A2C's and TRPO's too.
_LOADERS: dict[str, Any] = {
    "feudal": FeUdal,
    "maskable": sb3_contrib.MaskablePPO,
    "recurrent": sb3_contrib.RecurrentPPO,
    "qrdqn": sb3_contrib.QRDQN,
    "dqn": stable_baselines3.DQN,
}


def load_model(path: Path) -> Any:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is too large for a model; the limit is {MAX_BYTES:,} bytes")
    try:
        with zipfile.ZipFile(path) as archive:
            data = json.loads(archive.read("data"))
        module = data["policy_class"]["__module__"]
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError):
        raise InputError(f"{path} is damaged, or is no Stable-Baselines3 model") from None
    usual = stable_baselines3.PPO if "clip_range" in data else stable_baselines3.A2C
    kind = next((kind for word, kind in _LOADERS.items() if word in module), usual)
    # Playing needs no replay buffer, and HER's cannot be made without an env.
    unbuffered: Any = {"replay_buffer_class": None, "replay_buffer_kwargs": {}, "buffer_size": 1}
    # Its wrappers or policy may be from a module there, as `python` would have found it.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        model = kind.load(path, device="cpu", custom_objects=unbuffered)
    except ModuleNotFoundError as error:
        raise MissingModuleError(f"{path} needs the module {error.name}", name=error.name) from None
    # SB3 leaves out what it cannot unpickle.
    if data.get("wrappers") and not hasattr(model, "wrappers"):
        raise InputError(f"the wrappers that {path} names cannot be loaded")
    if saw_normalised(model) and (statistics := _statistics_beside(path)):
        print(f"normalising observations by {statistics}", file=sys.stderr)
        model._vec_normalize_env = _read_statistics(statistics, model)
    return model


def _statistics_beside(path: Path) -> Path | None:
    """Under the model's own name, `CheckpointCallback`'s, or those of SB3's manual and zoo."""
    of_checkpoint = re.sub(r"_(\d+_steps)$", r"_vecnormalize_\1", path.stem)
    stems = (f"{path.stem}_vecnormalize", of_checkpoint, f"{path.stem}/vecnormalize")
    files = (path.parent / f"{stem}.pkl" for stem in (*stems, "vecnormalize", "vec_normalize"))
    return next((file for file in files if file.is_file()), None)


def _read_statistics(path: Path, model: Any) -> VecNormalize:
    content = read_limited(path, "VecNormalize", MAX_BYTES)
    try:
        statistics = pickle.loads(content)
    except Exception as error:  # a damaged pickle fails in many ways
        raise InputError(f"{path} is no saved VecNormalize: {error}") from None
    if not isinstance(statistics, VecNormalize) or statistics.action_space != model.action_space:
        raise InputError(f"{path} is not the saved VecNormalize of this model")
    return statistics
