"""`stardoom perception quantise`: an exported vision network in 8-bit integers, for speed."""

import logging
import tempfile
from pathlib import Path

import numpy as np

from doom_hrl_envs.agents.perception.dataset import Split
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import write_atomically
from doom_hrl_envs.wrappers.perception.vision_model import VisionModel

_FRAMES = 256
# Their outputs have unlike scales, which one step size would not serve.
_HEADS = ("cells.", "rays.", "whole.")


def quantise(source: Path, data: Path, out: Path) -> None:
    """The layers' ranges are measured on frames from all over the data set's training split."""
    VisionModel(source)  # refuses any other file, and keeps ONNX Runtime off the network
    import onnx
    from onnxruntime import quantization

    split = Split(data, "train")
    frames = split.frames(np.unique(np.linspace(0, len(split) - 1, _FRAMES).astype(int)))
    feeds = iter([{"frames": frame[None]} for frame in frames])

    class Reader(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(feeds, None)

    model = onnx.load(source)
    if any(node.op_type == "QuantizeLinear" for node in model.graph.node):
        raise InputError(f"{source} is quantised already")
    convolutions = [node for node in model.graph.node if node.op_type == "Conv"]
    with tempfile.TemporaryDirectory() as folder:
        logging.disable(logging.WARNING)  # it advises the optimisation that the export has done
        try:
            quantization.quantize_static(
                model,
                result := Path(folder, "model.onnx"),
                Reader(),
                op_types_to_quantize=["Conv", "Relu"],
                nodes_to_exclude=[n.name for n in convolutions if n.input[1].startswith(_HEADS)],
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                # With 7-bit weights, no sum saturates on a processor without VNNI.
                reduce_range=True,
            )
        finally:
            logging.disable(logging.NOTSET)
        write_atomically(out, result.read_bytes())
