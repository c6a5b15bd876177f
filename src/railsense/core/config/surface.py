from typing import Literal

from pydantic import Field

from railsense.core.config.base import Section

Backend = Literal["onnxruntime", "tensorrt"]


class SurfaceConfig(Section):
    model: str = ""
    """The classifier's ONNX file. Empty: the shipped model, which was trained in simulation."""
    backend: Backend = "onnxruntime"
    """What runs the model: `onnxruntime` on the CPU, or `tensorrt` in FP16 on an NVIDIA GPU."""
    threads: int = Field(default=1, ge=1, le=64)
    """CPU threads for ONNX Runtime. On a busy computer, one is fastest."""
    engine_cache: str = "~/.cache/railsense/engines"
    """The folder where TensorRT engines are kept between starts."""
    smoothing_frames: int = Field(default=3, ge=1, le=30)
    """Frames that are averaged. The average can only lower the grip that a frame reports. 1: no smoothing."""
