"""A surface model small enough to reason about: the classes are the colours, and novelty is roughness."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from railsense.surface.card import KEY, Calibration, ModelCard

RED, GREEN, BLUE = (0, 0, 200), (0, 200, 0), (200, 0, 0)  # dry, wet and oil


def patch(bgr, size=(224, 96)):
    return np.full((*size, 3), bgr, np.uint8)


def card(**changes):
    values = {
        "classes": ("dry", "wet", "oil"),
        "calibration": Calibration(max_novelty=30.0),
        "confusion": ((96, 0, 0, 0), (9, 87, 0, 0), (0, 4, 82, 10)),
        "simulated": True,
    }
    return ModelCard(**{**values, **changes})


def write_model(path, card_json=None, size=(224, 96)):
    nodes = [
        helper.make_node("ReduceMean", ["image"], ["colour"], axes=[2, 3]),
        helper.make_node("Conv", ["colour", "weights"], ["scores"]),
        helper.make_node("Flatten", ["scores"], ["logits"]),
        # Two kept nodes read one tensor, as in a trained model. The squares overflow FP16.
        helper.make_node("Sub", ["image", "colour"], ["a"], name="/float32/a"),
        helper.make_node("Sub", ["image", "colour"], ["b"], name="/float32/b"),
        helper.make_node("Mul", ["a", "b"], ["square"], name="/float32/square"),
        helper.make_node("Mul", ["square", "hundred"], ["large"], name="/float32/large"),
        helper.make_node("ReduceMean", ["large"], ["mean"], name="/float32/mean", axes=[1, 2, 3], keepdims=0),
        helper.make_node("Div", ["mean", "hundred"], ["variance"], name="/float32/variance"),
        helper.make_node("Sqrt", ["variance"], ["novelty"], name="/float32/root"),
    ]
    shapes = {"image": (1, 3, *size), "logits": (1, 3), "novelty": (1,)}
    image, *outputs = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items())
    constants = [
        numpy_helper.from_array(np.eye(3, dtype=np.float32).reshape(3, 3, 1, 1) / 40, "weights"),
        numpy_helper.from_array(np.array(100, np.float32), "hundred"),
    ]
    graph = helper.make_graph(nodes, "colours", [image], outputs, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {KEY: card().model_dump_json() if card_json is None else card_json})
    onnx.save(model, path)
    return path
