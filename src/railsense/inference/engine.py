"""Builds TensorRT engines and keeps them on disk. With TensorRT for RTX, this needs no GPU."""

import hashlib
import importlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from railsense.core.errors import InputError
from railsense.core.files import atomic
from railsense.inference.model_file import ModelFile

FORMAT = 1  # of a cache file: the SHA-256 of the plan, then the plan
INSTALL = "install JetPack's TensorRT or run, in the clone: pip install '.[tensorrt]'"

Engine = TypeVar("Engine")


class TensorRT:
    """Whichever of NVIDIA's two packages is installed: `tensorrt`, or else `tensorrt_rtx`."""

    def __init__(self) -> None:
        causes = []
        for name in ("tensorrt", "tensorrt_rtx"):
            try:
                self.api: Any = importlib.import_module(name)
                break
            except ImportError as error:
                causes.append(str(error))
        else:
            raise InputError(f"backend tensorrt: TensorRT is missing ({'; '.join(causes)}); {INSTALL}")
        self.version = f"{name} {self.api.__version__}"
        self.logger = _logger(self.api)

    def build(self, model: ModelFile, *, for_this_gpu: bool = True) -> bytes:
        """A serialised FP16 engine."""
        from railsense.inference.half import to_half

        api = self.api
        builder = api.Builder(self.logger)
        network = builder.create_network(1 << int(api.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
        parser = api.OnnxParser(network, self.logger)
        if not parser.parse(to_half(model.content)):
            raise InputError(f"{model.path}: {self.version} cannot parse it: {parser.get_error(0).desc()}")
        config = builder.create_builder_config()
        config.clear_flag(api.BuilderFlag.TF32)  # or what the graph keeps in FP32 is multiplied with FP16's 10 bits
        if for_this_gpu and api.__name__ == "tensorrt_rtx":  # its default is a set of GPUs that leaves some out
            config.num_compute_capabilities = 1
            config.set_compute_capability(api.ComputeCapability.CURRENT, 0)
        plan = builder.build_serialized_network(network, config)
        if plan is None:
            raise InputError(f"{model.path}: {self.version} cannot build it for this GPU: {self.logger.last}")
        return bytes(plan)


@cache
def _logger(api: Any) -> Any:
    """TensorRT takes one logger for the whole process. Its own would print between the lines of `--json`."""

    class Errors(api.ILogger):
        last = ""

        def log(self, severity: Any, message: str) -> None:
            if int(severity) <= int(api.ILogger.Severity.ERROR):
                self.last = message

    return Errors()


def cache_path(folder: Path, model: ModelFile, version: str, gpu: str) -> Path:
    """An engine is valid for one model, one version of TensorRT and one kind of GPU."""
    key = hashlib.sha256(repr((FORMAT, model.sha256, version, gpu)).encode()).hexdigest()
    return folder / f"{key[:32]}.engine"


def cached_engine(path: Path, build: Callable[[], bytes], load: Callable[[bytes], Engine | None]) -> Engine | None:
    """Load the cached plan. If it is absent, damaged or refused, build a new one."""
    if path.is_file():
        content = path.read_bytes()
        digest, plan = content[:32], content[32:]
        if digest == hashlib.sha256(plan).digest() and (engine := load(plan)) is not None:
            return engine
    plan = build()
    with atomic(path) as scratch:
        scratch.write_bytes(hashlib.sha256(plan).digest() + plan)
    return load(plan)
