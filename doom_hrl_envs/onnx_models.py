"""An ONNX file, run on one thread."""

from pathlib import Path
from typing import Any

import numpy as np

from doom_hrl_envs.files import check_format, read_limited


class OnnxModel:
    """`inputs` and `outputs` map each port's name to its shape. A copy opens its own session."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.__setstate__((path, content))

    @classmethod
    def read(cls, path: Path, kind: str, max_bytes: int) -> "OnnxModel":
        return cls(path, read_limited(path, kind, max_bytes))

    def __getstate__(self) -> tuple[Path, bytes]:
        return self.path, self._bytes

    def __setstate__(self, state: tuple[Path, bytes]) -> None:
        import onnxruntime

        self.path, self._bytes = state
        options = onnxruntime.SessionOptions()
        # Its thread pool would not survive a fork.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            session = onnxruntime.InferenceSession(self._bytes, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no narrower base
            raise ValueError(f"{self.path} is not an ONNX model: {error}") from None
        self._session = session
        self.metadata: dict[str, str] = session.get_modelmeta().custom_metadata_map
        self.inputs: dict[str, list[Any]] = {p.name: p.shape for p in session.get_inputs()}
        self.outputs: dict[str, list[Any]] = {p.name: p.shape for p in session.get_outputs()}

    def check_format(self, kind: str, version: int) -> None:
        found = self.metadata.get("version", "")
        header = self.metadata | {"version": int(found) if found.isdecimal() else found}
        check_format(header, kind, version, self.path)

    def run(self, inputs: dict[str, np.ndarray], outputs: list[str] | None = None) -> list[Any]:
        return self._session.run(outputs, inputs)
