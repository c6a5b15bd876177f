"""The runner's own logic, on stand-ins for CUDA and TensorRT. It shows nothing of how NVIDIA's libraries behave."""

import ctypes
import gc
import importlib
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest

from railsense.core.errors import InputError
from railsense.inference import ModelFile, open_runner
from railsense.inference.half import to_half
from railsense.surface.model import to_tensor
from tiny_models import BLUE, RED, patch, write_model

cuda = pytest.importorskip("cuda.bindings.runtime")
OK = cuda.cudaError_t.cudaSuccess


class StandIn:
    """Like a real stream, it does nothing until it is synchronised."""

    cudaError_t, cudaMemcpyKind, version = cuda.cudaError_t, cuda.cudaMemcpyKind, "stand-in"
    logger = SimpleNamespace(last="no kernel image")

    def __init__(self):
        self.memory, self.queue, self.addresses, self.builds = {}, [], {}, 0
        self.cudaMallocHost, self.cudaFreeHost = self.cudaMalloc, self.cudaFree
        self.cudaGetDevice = self.cudaStreamCreate = self.cudaStreamDestroy = lambda *_: (OK, 0)
        self.cudaGetDeviceProperties = lambda _: (OK, SimpleNamespace(name=b"Orin", major=8, minor=7))
        self.set_tensor_address = self.addresses.__setitem__
        self.api = SimpleNamespace(Runtime=lambda logger: self)

    def cudaMalloc(self, size):
        block = np.zeros(size // 4, np.float32)
        self.memory[block.ctypes.data] = block
        return OK, block.ctypes.data

    def cudaFree(self, address):
        del self.memory[address]

    def cudaMemcpyAsync(self, target, source, size, kind, stream):
        to_device = kind == cuda.cudaMemcpyKind.cudaMemcpyHostToDevice
        assert (target if to_device else source) in self.addresses.values()
        self.queue.append(lambda: ctypes.memmove(target, source, size))
        return (OK,)

    def cudaStreamSynchronize(self, stream):
        while self.queue:
            self.queue.pop(0)()
        return (OK,)

    def build(self, model):
        self.builds += 1
        return to_half(model.content)

    def deserialize_cuda_engine(self, plan):
        self.session = onnxruntime.InferenceSession(plan)
        return SimpleNamespace(create_execution_context=lambda: self)

    def execute_async_v3(self, stream):
        def execute():
            image, logits, novelty = (self.memory[self.addresses[name]] for name in ("image", "logits", "novelty"))
            logits[:], novelty[:] = self.session.run(None, {"image": image.reshape(1, 3, 224, 96)})

        self.queue.append(execute)
        return True


@pytest.fixture
def stand_in(monkeypatch):
    stand_in = StandIn()
    gpu = importlib.import_module("railsense.inference.gpu")  # after a re-import, the package may name another copy
    monkeypatch.setattr(gpu, "cuda", stand_in)
    monkeypatch.setattr(gpu, "TensorRT", lambda: stand_in)
    return stand_in


def test_an_engine_that_cannot_run_stops_the_start_with_the_cause(tmp_path, stand_in):
    stand_in.execute_async_v3 = lambda stream: False
    with pytest.raises(InputError, match=r"cannot run it on Orin.*no kernel image"):
        open_runner(ModelFile(write_model(tmp_path / "m.onnx")), "tensorrt", tmp_path)


def test_buffers_are_reused_and_freed_and_results_outlive_the_next_frame(tmp_path, stand_in):
    model = ModelFile(write_model(tmp_path / "m.onnx"))
    runner = open_runner(model, "tensorrt", tmp_path)
    red, blue = (runner.run(to_tensor(patch(colour)))["logits"] for colour in (RED, BLUE))
    assert np.allclose(red, [[5, 0, 0]], atol=0.02) and np.allclose(blue, [[0, 0, 5]], atol=0.02)
    assert len(stand_in.memory) == 6 and "Orin (compute capability 8.7)" in runner.description

    runner = open_runner(model, "tensorrt", tmp_path)
    runner = None
    gc.collect()
    assert (stand_in.builds, stand_in.memory) == (1, {})
