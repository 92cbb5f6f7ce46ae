"""Running a network's convolutions in 8 bits, which is two to three times as fast on a CPU."""

import logging
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

# What may lie between two convolutions without a return to floats.
_BETWEEN = ("Relu", "Add", "Concat", "Resize")


class _Examples(quantization.CalibrationDataReader):
    def __init__(self, batch: dict[str, np.ndarray]) -> None:
        self._feeds = iter([batch])

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def quantised(content: bytes, examples: dict[str, np.ndarray]) -> bytes:
    """`examples` is a typical batch, which sets each layer's range.

    Output layers stay in floats, and so does a whole network that has no ReLUs.
    """
    model = onnx.load_from_string(content)
    if not (trunk := _trunk(model.graph)):
        return content
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "model.onnx"
        # It advises a preparation that the exporter has already done.
        logging.disable(logging.WARNING)
        try:
            quantization.quantize_static(
                *(model, out, _Examples(examples)),
                nodes_to_quantize=trunk,
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                # With 7-bit weights no sum overflows, so CPUs without VNNI give the same result.
                reduce_range=True,
            )
        finally:
            logging.disable(logging.NOTSET)
        result = onnx.load(out)
    del result.metadata_props[:]
    result.metadata_props.extend(onnx.load_from_string(content).metadata_props)
    return result.SerializeToString()


def _trunk(graph: onnx.GraphProto) -> list[str]:
    """The convolutions that a ReLU follows, and all that joins them."""
    rectified = {node.input[0] for node in graph.node if node.op_type == "Relu"}
    needed: set[str] = set()
    names = []
    for node in reversed(graph.node):
        is_hidden = node.op_type == "Conv" and node.output[0] in rectified
        is_its_relu = node.op_type == "Relu"
        is_joint = node.op_type in ("Conv", *_BETWEEN) and node.output[0] in needed
        if is_hidden or is_its_relu or is_joint:
            names.append(node.name)
            needed.update(node.input)
    return names
