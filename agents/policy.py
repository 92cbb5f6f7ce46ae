"""A recurrent policy on the awareness vector as an agent, and the ONNX form of one."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.actions import DOOM_ACTIONS
from doom_hrl_envs.agents.heads import Heads
from doom_hrl_envs.files import check_format, read_limited
from doom_hrl_envs.signals import layout
from doom_hrl_envs.wrappers.stack import button_layout, observation_keys
from doom_hrl_envs.wrappers.vector import Awareness

FORMAT, VERSION = "stardoom-doom-policy", 1
MAX_BYTES = 256 * 2**20
WEIGHTS = Path(__file__).parent / "weights"
# (awareness, memory) -> (logits, next memory), each with a batch axis
Forward = Callable[[np.ndarray, np.ndarray], Sequence[np.ndarray]]


class PolicyAgent:
    """Samples its actions, from the awareness vector alone.

    A batch changes a network's output in the last bits, so an episode depends on its seed alone
    only without `is_batched`.
    """

    def __init__(self, forward: Forward, memory_size: int, is_batched: bool = False) -> None:
        self._forward, self._memory_size, self._is_batched = forward, memory_size, is_batched
        self._heads = Heads(DOOM_ACTIONS)

    def attach(self, envs: VectorEnv) -> VectorEnv:
        if button_layout(envs, "this agent") != DOOM_ACTIONS:
            raise ValueError("this agent plays only the Doom envs and the sketch")
        self._memory = np.zeros((envs.num_envs, self._memory_size), np.float32)
        self._rngs = [np.random.default_rng(0) for _ in self._memory]
        return envs if "awareness" in observation_keys(envs) else Awareness(envs)

    def begin(self, slot: int, seed: int) -> None:
        self._memory[slot], self._rngs[slot] = 0, np.random.default_rng([seed, 1])

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        running = np.flatnonzero(infos["outcome"] == "running")
        logits = np.zeros((len(self._memory), self._heads.width))
        for slots in running[None] if self._is_batched else running[:, None]:
            awareness = observations["awareness"][slots]
            logits[slots], self._memory[slots] = self._forward(awareness, self._memory[slots])
        for slot in running:
            logits[slot] += self._rngs[slot].gumbel(size=self._heads.width)
        return self._heads.buttons(self._heads.choose(logits))


def policy_metadata() -> dict[str, str]:
    return {"format": FORMAT, "version": str(VERSION), "awareness_version": str(layout.VERSION)}


def check_awareness_version(version: Any, source: Path) -> None:
    if str(version) != str(layout.VERSION):
        raise ValueError(
            f"{source} was trained on version {version} of the awareness vector, and this "
            f"release has version {layout.VERSION}"
        )


def onnx_agent(path: Path) -> PolicyAgent:
    import onnxruntime

    model = read_limited(path, "policy", MAX_BYTES)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    try:
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    except Exception as error:  # its errors share no narrower base
        raise ValueError(f"{path} is not a valid ONNX model: {error}") from None
    metadata = session.get_modelmeta().custom_metadata_map
    version = metadata.get("version", "")
    check_format(
        metadata | {"version": int(version) if version.isdigit() else version},
        FORMAT,
        VERSION,
        path,
    )
    check_awareness_version(metadata.get("awareness_version"), path)
    return PolicyAgent(
        lambda awareness, memory: session.run(None, {"awareness": awareness, "memory": memory}),
        session.get_inputs()[1].shape[1],
    )


def shipped_agent(name: str) -> PolicyAgent:
    return onnx_agent(WEIGHTS / f"{name}.onnx")
