from railsense.core.config.base import Section


class SurfaceConfig(Section):
    model: str = ""
    """The classifier's ONNX file. Empty: the shipped model, which was trained in simulation."""
