"""A network as the content of an ONNX file."""

import logging
import warnings
from collections.abc import Mapping, Sequence

import torch


def onnx_bytes(
    network: torch.nn.Module,
    inputs: Mapping[str, tuple[torch.Tensor, str]],
    outputs: Sequence[str],
    metadata: Mapping[str, object],
) -> bytes:
    """Each input has an example, and the name of its first axis, whose length may vary."""
    axes = {axis: torch.export.Dim(axis) for _, axis in inputs.values()}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            tuple(example for example, _ in inputs.values()),
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_shapes=tuple({0: axes[axis]} for _, axis in inputs.values()),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # The exporter notes each node's stack trace, with the paths of this installation.
    graph = model.graph
    for part in (
        graph,
        *graph.node,
        *graph.value_info,
        *graph.input,
        *graph.output,
        *graph.initializer,
    ):
        part.ClearField("metadata_props")
    for key, value in metadata.items():
        model.metadata_props.add(key=key, value=str(value))
    return model.SerializeToString()
