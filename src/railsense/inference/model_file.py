"""An ONNX file, read once and checked."""

import hashlib
from pathlib import Path

import onnxruntime

from railsense.core.errors import InputError

MAX_BYTES = 1_000_000_000


class ModelFile:
    def __init__(self, path: Path, threads: int = 1) -> None:
        if not path.is_file():
            raise InputError(f"{path}: no such model file")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes for a model")
        self.path = path
        self.content = path.read_bytes()
        self.sha256 = hashlib.sha256(self.content).hexdigest()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.inter_op_num_threads = 1
        options.log_severity_level = 4  # errors arrive as exceptions
        try:
            self.session = onnxruntime.InferenceSession(self.content, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base class
            raise InputError(f"{path}: not a usable ONNX model: {' '.join(str(error).split())}") from None
        self.metadata: dict[str, str] = self.session.get_modelmeta().custom_metadata_map
        self.inputs = {port.name: tuple(port.shape) for port in self.session.get_inputs()}
        self.outputs = {port.name: tuple(port.shape) for port in self.session.get_outputs()}
