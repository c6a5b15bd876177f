import sys

import numpy as np
import onnx
import pytest

from railsense.core.config.surface import SurfaceConfig
from railsense.core.errors import InputError
from railsense.core.samples import SURFACES
from railsense.evaluation.bench.surface import agreement
from railsense.inference import ModelFile, open_runner
from railsense.inference.engine import TensorRT, cache_path, cached_engine
from railsense.inference.half import to_half
from railsense.sim.camera import RailCamera
from railsense.surface.model import SHIPPED_MODEL, SurfaceModel
from tiny_models import write_model


@pytest.fixture(scope="module")
def patches():
    from railsense.core.config import Config
    from railsense.surface.ingest import extract_patch

    camera = RailCamera(640, 360, 3)
    frames = [camera.render(9.0, lambda metres, i=i: np.full(metres.shape, i)) for i in range(len(SURFACES))]
    return [extract_patch(frame, Config().camera).image for frame in frames]


def has_gpu():
    cuda = pytest.importorskip("cuda.bindings.runtime")
    return cuda.cudaGetDeviceCount()[0] == cuda.cudaError_t.cudaSuccess


def assert_agrees_with_the_shipped_model(other, patches):
    gaps = agreement(SurfaceModel(SurfaceConfig()), other, patches)
    assert gaps["same_label"] == len(patches)
    assert gaps["max_probability_gap"] < 0.02 and gaps["max_novelty_gap"] < 0.02


def test_an_engine_is_built_from_the_shipped_model_without_a_gpu():
    pytest.importorskip("tensorrt_rtx")
    assert len(TensorRT().build(ModelFile(SHIPPED_MODEL), for_this_gpu=False)) > SHIPPED_MODEL.stat().st_size / 4


def test_a_failed_build_gives_tensorrts_cause_and_prints_nothing(capfd):
    pytest.importorskip("tensorrt_rtx")
    if has_gpu():
        pytest.skip("the build succeeds on a GPU")
    with pytest.raises(InputError, match=r"for this GPU: .*(?i:cuda)"):
        TensorRT().build(ModelFile(SHIPPED_MODEL))
    assert capfd.readouterr() == ("", "")


def test_the_half_precision_graph_is_valid_half_the_size_and_agrees(tmp_path, patches):
    half = to_half(SHIPPED_MODEL.read_bytes())
    onnx.checker.check_model(half, full_check=True)
    assert len(half) < 0.6 * SHIPPED_MODEL.stat().st_size
    (tmp_path / "half.onnx").write_bytes(half)
    assert_agrees_with_the_shipped_model(SurfaceModel(SurfaceConfig(model=str(tmp_path / "half.onnx"))), patches)


def test_marked_nodes_keep_full_precision(tmp_path):
    half = onnx.load_from_string(to_half(write_model(tmp_path / "m.onnx").read_bytes()))
    graph = onnx.shape_inference.infer_shapes(half, strict_mode=True).graph
    types = {value.name: value.type.tensor_type.elem_type for value in graph.value_info}
    assert {types[node.output[0]] for node in graph.node if node.name} == {onnx.TensorProto.FLOAT}
    assert {types[node.output[0]] for node in graph.node if node.op_type == "Conv"} == {onnx.TensorProto.FLOAT16}


def test_the_cache_is_keyed_on_model_version_and_gpu(tmp_path):
    one, other = ModelFile(write_model(tmp_path / "a.onnx")), ModelFile(write_model(tmp_path / "b.onnx", "{}"))
    keys = [(one, "10.13", "Orin"), (other, "10.13", "Orin"), (one, "10.16", "Orin"), (one, "10.13", "Thor")]
    assert len({cache_path(tmp_path, *key) for key in keys}) == 4
    assert cache_path(tmp_path, ModelFile(write_model(tmp_path / "copy.onnx")), *keys[0][1:]) == cache_path(
        tmp_path, *keys[0]
    )


def test_a_cached_engine_is_reused_unless_damaged_or_refused(tmp_path):
    path, plans = tmp_path / "cache/a.engine", iter([b"first", b"second", b"third"])
    assert cached_engine(path, plans.__next__, bytes) == b"first"
    assert cached_engine(path, plans.__next__, bytes) == b"first"
    path.write_bytes(path.read_bytes()[:-1])
    assert cached_engine(path, plans.__next__, bytes) == b"second"
    assert cached_engine(path, plans.__next__, lambda plan: None if plan == b"second" else plan) == b"third"


@pytest.mark.parametrize("absent", [("tensorrt", "tensorrt_rtx"), ("cuda.bindings",)])
def test_a_missing_back_end_is_an_error(tmp_path, monkeypatch, absent):
    monkeypatch.delitem(sys.modules, "railsense.inference.gpu", raising=False)
    for name in absent:
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(InputError, match=r"\.\[tensorrt\]"):
        open_runner(ModelFile(write_model(tmp_path / "m.onnx")), "tensorrt", tmp_path)


def test_tensorrt_agrees_on_a_gpu_and_is_an_error_without_one(tmp_path, patches):
    pytest.importorskip("tensorrt_rtx")
    config = SurfaceConfig(backend="tensorrt", engine_cache=str(tmp_path))
    if has_gpu():
        assert_agrees_with_the_shipped_model(SurfaceModel(config), patches)
    else:
        with pytest.raises(InputError, match="no usable NVIDIA GPU"):
            SurfaceModel(config)
