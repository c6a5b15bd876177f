"""An ONNX graph in FP16. TensorRT 11 has no builder flag for that: a network's types are those of its graph."""

import onnx
from onnxruntime.transformers.float16 import convert_float_to_float16

KEEP_FLOAT32 = "/float32/"


def to_half(content: bytes) -> bytes:
    """Inputs and outputs stay float32, and so does every node whose name starts with "/float32/"."""
    model = onnx.load_from_string(content)
    kept = [node.name for node in model.graph.node if node.name.startswith(KEEP_FLOAT32)]
    made_in_float32 = {name for node in model.graph.node if node.name in kept for name in node.output}
    model = convert_float_to_float16(model, keep_io_types=True, node_block_list=kept)

    # The converter rounds to FP16 and back between any two kept nodes; join them directly.
    source = {node.output[0]: node.input[0] for node in model.graph.node if node.op_type == "Cast"}
    for node in model.graph.node:
        if node.name in kept:
            node.input[:] = [source[source[i]] if source.get(i) in made_in_float32 else i for i in node.input]
    return model.SerializeToString()
