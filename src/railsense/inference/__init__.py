"""Runs ONNX models that have one float32 input of fixed shape, on ONNX Runtime or TensorRT."""

from railsense.inference.model_file import ModelFile
from railsense.inference.runner import Runner, Tensor, open_runner

__all__ = ["ModelFile", "Runner", "Tensor", "open_runner"]
