"""A user's own Stable-Baselines3 zip. It holds pickles, which can run code as they load."""

import json
import zipfile
from pathlib import Path
from typing import Any

import sb3_contrib
import stable_baselines3

from doom_hrl_envs.agents.feudal import FeUdal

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
        raise ValueError(f"{path} is too large for a model; the limit is {MAX_BYTES:,} bytes")
    try:
        with zipfile.ZipFile(path) as archive:
            data = json.loads(archive.read("data"))
        module = data["policy_class"]["__module__"]
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError):
        raise ValueError(f"{path} is damaged, or is no Stable-Baselines3 model") from None
    usual = stable_baselines3.PPO if "clip_range" in data else stable_baselines3.A2C
    kind = next((kind for word, kind in _LOADERS.items() if word in module), usual)
    return kind.load(path, device="cpu")
