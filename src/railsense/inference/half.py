"""An ONNX graph in FP16. TensorRT 11 has no builder flag for that: a network's types are those of its graph.

ONNX Runtime's converter will not do: in 1.30 it gives two casts one name, and TensorRT refuses the graph.
"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

KEEP_FLOAT32 = "/float32/"
_FLOAT32_OPERATORS = ("ConstantOfShape", "Range", "Resize")  # their definitions fix a type


def to_half(content: bytes) -> bytes:
    """Inputs and outputs stay float32, and so does every node whose name starts with "/float32/"."""
    model = onnx.shape_inference.infer_shapes(onnx.load_from_string(content))
    graph = model.graph
    ports = (*graph.input, *graph.value_info, *graph.output)
    types = {port.name: port.type.tensor_type.elem_type for port in ports}
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes: list[onnx.NodeProto] = []
    stored: list[TensorProto] = []
    # For each float tensor of the original, its name in each precision that exists so far.
    versions: dict[str, dict[int, str]] = {port.name: {TensorProto.FLOAT: port.name} for port in graph.input}

    def version(name: str, precision: int) -> str:
        known = versions.setdefault(name, {})
        if name in constants and precision not in known:
            values = constants[name]
            kind = helper.tensor_dtype_to_np_dtype(precision) if values.dtype == np.float32 else values.dtype
            known[precision] = f"{name}/{precision}"
            stored.append(numpy_helper.from_array(values.astype(kind), known[precision]))
        elif types.get(name) == TensorProto.FLOAT and precision not in known:
            nodes.append(helper.make_node("Cast", [*known.values()], [f"{name}/{precision}"], to=precision))
            known[precision] = f"{name}/{precision}"
        return known.get(precision, name)

    for node in graph.node:
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            constants[node.output[0]] = numpy_helper.to_array(node.attribute[0].t)
            continue
        fits = all(
            np.abs(constants[i]).max(initial=0) <= np.finfo(np.float16).max for i in node.input if i in constants
        )
        floats_in = any(types.get(i) == TensorProto.FLOAT for i in node.input)
        plain = node.op_type not in (*_FLOAT32_OPERATORS, "Cast") and not node.name.startswith(KEEP_FLOAT32)
        precision = TensorProto.FLOAT16 if fits and floats_in and plain else TensorProto.FLOAT
        node.input[:] = [version(name, precision) for name in node.input]
        for i, name in enumerate(node.output):
            if types.get(name) == TensorProto.FLOAT:
                node.output[i] = f"{name}/{precision}"
                versions[name] = {precision: node.output[i]}
        nodes.append(node)
    for port in graph.output:
        nodes.append(helper.make_node("Identity", [version(port.name, TensorProto.FLOAT)], [port.name]))
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, stored))
    return model.SerializeToString()
