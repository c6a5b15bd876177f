"""The one interface that every back end offers."""

from pathlib import Path
from typing import Protocol

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from railsense.core.config.surface import Backend
from railsense.core.errors import InputError
from railsense.inference.engine import INSTALL
from railsense.inference.model_file import ModelFile

Tensor = NDArray[np.float32]


class Runner(Protocol):
    description: str
    """The back end, its version and its hardware, for diagnostics."""

    def run(self, tensor: Tensor) -> dict[str, Tensor]:
        """The model's outputs by name. They stay valid after later calls."""


class OnnxRuntimeRunner:
    def __init__(self, model: ModelFile) -> None:
        self._session = model.session
        (self._input,) = model.inputs
        self._outputs = list(model.outputs)
        self.description = f"onnxruntime {onnxruntime.__version__}, CPU"

    def run(self, tensor: Tensor) -> dict[str, Tensor]:
        return dict(zip(self._outputs, self._session.run(self._outputs, {self._input: tensor}), strict=True))


def open_runner(model: ModelFile, backend: Backend, engine_cache: Path) -> Runner:
    """The back end that was asked for, or an InputError: never another one in its place."""
    if backend == "onnxruntime":
        return OnnxRuntimeRunner(model)
    try:
        from railsense.inference.gpu import TensorRTRunner

        return TensorRTRunner(model, engine_cache)
    except ModuleNotFoundError as error:
        raise InputError(f"backend tensorrt: TensorRT needs the missing module {error.name}; {INSTALL}") from None
