"""A trained network as one ONNX file."""

import io
import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from railsense.surface.card import KEY, ModelCard, Preprocessing
from railsense.surface.training.networks.network import Network
from railsense.surface.training.output.calibration import Novelty

OPSET = 17  # the newest that every TensorRT 10 parses in full


class Deployed(nn.Module):
    def __init__(self, network: Network, novelty: Novelty) -> None:
        super().__init__()
        self.network = network
        self.float32 = novelty  # the name puts its nodes under "/float32/", which TensorRT leaves in full precision

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        embedding = self.network.embed(image / 255)
        return self.network.head(embedding), self.float32(embedding)


def to_onnx(module: nn.Module, preprocessing: Preprocessing, outputs: list[str]) -> onnx.ModelProto:
    example = torch.zeros(1, 3, preprocessing.rows, preprocessing.columns)
    content = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter: several times faster than the other, and it writes no source paths into the file.
        torch.onnx.export(
            module.cpu().eval(),
            (example,),
            content,
            input_names=["image"],
            output_names=outputs,
            opset_version=OPSET,
            dynamo=False,
        )
    return onnx.load_from_string(content.getvalue())


def write_model(graph: onnx.ModelProto, card: ModelCard, path: Path) -> None:
    onnx.helper.set_model_props(graph, {KEY: card.model_dump_json()})
    path.write_bytes(graph.SerializeToString())
