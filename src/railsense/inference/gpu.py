"""Runs a TensorRT engine, with one stream and one set of buffers for the runner's whole life."""

import ctypes
import weakref
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from cuda.bindings import runtime as cuda
from numpy.typing import NDArray

from railsense.core.errors import InputError
from railsense.inference.engine import TensorRT, cache_path, cached_engine
from railsense.inference.model_file import ModelFile


class Buffer(NamedTuple):
    host: NDArray[np.float32]  # page-locked, so that copies are asynchronous
    host_address: int
    device_address: int


class TensorRTRunner:
    def __init__(self, model: ModelFile, engine_cache: Path) -> None:
        self._tensorrt = tensorrt = TensorRT()
        gpu = _gpu_name()
        self.description = f"{tensorrt.version}, FP16, {gpu}"
        self._runtime = tensorrt.api.Runtime(tensorrt.logger)
        path = cache_path(engine_cache, model, tensorrt.version, gpu)
        self._engine = cached_engine(path, lambda: tensorrt.build(model), self._runtime.deserialize_cuda_engine)
        self._context: Any = None if self._engine is None else self._engine.create_execution_context()
        if self._context is None:
            raise InputError(f"{model.path}: {tensorrt.version} cannot run it on {gpu}: {tensorrt.logger.last}")
        self._stream = _checked(cuda.cudaStreamCreate())
        weakref.finalize(self, cuda.cudaStreamDestroy, self._stream)
        (self._input,) = (self._allocate(*port) for port in model.inputs.items())
        self._outputs = {name: self._allocate(name, shape) for name, shape in model.outputs.items()}
        try:  # the first run loads the kernels: that delay, or its failure, belongs to the start and not to a frame
            self.run(np.zeros_like(self._input.host))
        except RuntimeError as error:
            raise InputError(f"{model.path}: {tensorrt.version} cannot run it on {gpu}: {error}") from None

    def run(self, tensor: NDArray[np.float32]) -> dict[str, NDArray[np.float32]]:
        source, kind = self._input, cuda.cudaMemcpyKind
        source.host[...] = tensor
        self._copy(source.device_address, source.host_address, source.host.nbytes, kind.cudaMemcpyHostToDevice)
        if not self._context.execute_async_v3(int(self._stream)):
            raise RuntimeError(f"inference failed: {self._tensorrt.logger.last}")
        for output in self._outputs.values():
            self._copy(output.host_address, output.device_address, output.host.nbytes, kind.cudaMemcpyDeviceToHost)
        _checked(cuda.cudaStreamSynchronize(self._stream))
        return {name: output.host.copy() for name, output in self._outputs.items()}

    def _copy(self, target: int, source: int, size: int, kind: Any) -> None:
        _checked(cuda.cudaMemcpyAsync(target, source, size, kind, self._stream))

    def _allocate(self, name: str, shape: tuple[int, ...]) -> Buffer:
        size = int(np.prod(shape)) * np.float32().nbytes
        host_address, device_address = _checked(cuda.cudaMallocHost(size)), _checked(cuda.cudaMalloc(size))
        weakref.finalize(self, cuda.cudaFreeHost, host_address)
        weakref.finalize(self, cuda.cudaFree, device_address)
        self._context.set_tensor_address(name, device_address)
        host = np.ctypeslib.as_array(ctypes.cast(host_address, ctypes.POINTER(ctypes.c_float)), shape)
        return Buffer(host, host_address, device_address)


def _gpu_name() -> str:
    try:
        properties = _checked(cuda.cudaGetDeviceProperties(_checked(cuda.cudaGetDevice())))
    except RuntimeError as error:
        raise InputError(f"backend tensorrt: TensorRT finds no usable NVIDIA GPU ({error})") from None
    return f"{properties.name.decode()} (compute capability {properties.major}.{properties.minor})"


def _checked(result: tuple[Any, ...]) -> Any:
    """CUDA's Python calls return their status first."""
    if result[0] != cuda.cudaError_t.cudaSuccess:
        raise RuntimeError(result[0].name)
    return result[-1]
