from typing import Literal

from pydantic import Field

from railsense.core.config.base import Section
from railsense.core.config.surface import Backend, SurfaceConfig


class CarriageConfig(Section):
    library: str = ""
    """The folder that `carriage enrol` made. Empty: wagons are counted, and all but the demo's are `unknown`."""
    model: str = ""
    """The component detector's ONNX file. Empty: the library's own, or the shipped one."""
    method: Literal["align", "gmm"] = "align"
    """The matcher: `align`, or the paper's `gmm`."""
    min_score: float | None = Field(default=None, gt=0, le=1)
    """Below this score a wagon is `unknown`. Unset: 0.6 for `align`, and the paper's 0.75 for `gmm`."""
    lines: Literal["auto", "rows", "columns"] = "auto"
    """Whether a scan line is a row or a column of the input. `auto` looks at how the strips join."""
    sky: Literal["auto", "first", "last"] = "auto"
    """Which pixel of a scan line is highest. `auto` takes the first of a column, and finds the wheels in a row."""
    patience_s: float = Field(default=600.0, gt=0, le=86400)
    """How long the node waits for the rest of a wagon that has stopped in front of the camera."""
    backend: Backend = "onnxruntime"
    """What runs the detector: `onnxruntime` on the CPU, or `tensorrt` in FP16 on an NVIDIA GPU."""
    threads: int = Field(default=1, ge=1, le=64)
    """CPU threads for ONNX Runtime."""
    engine_cache: str = SurfaceConfig().engine_cache
    """The folder where TensorRT engines are kept between starts."""
