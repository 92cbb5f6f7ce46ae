"""An ONNX file, run on one thread."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import check_format, read_limited

# ONNX Runtime reports to its makers over the network, unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
_DATA_FOLDER = "session.model_external_initializers_file_folder_path"


class OnnxModel:
    """`inputs` and `outputs` map each port's name to its shape. A copy opens its own session."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.__setstate__((path, path.absolute().parent, content))

    @classmethod
    def read(cls, path: Path, kind: str, max_bytes: int) -> "OnnxModel":
        return cls(path, read_limited(path, kind, max_bytes))

    def __getstate__(self) -> tuple[Path, Path, bytes]:
        return self.path, self._folder, self._bytes

    def __setstate__(self, state: tuple[Path, Path, bytes]) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        self.path, self._folder, self._bytes = state
        options = onnxruntime.SessionOptions()
        # A model given as bytes would look for its external data in the working folder.
        options.add_session_config_entry(_DATA_FOLDER, str(self._folder))
        # Its thread pool would not survive a fork.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            session = onnxruntime.InferenceSession(self._bytes, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no narrower base
            raise InputError(f"{self.path} is not an ONNX model: {error}") from None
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
