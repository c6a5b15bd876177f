"""Networks that exist only to be timed. Their weights are random, which changes no operation."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import timm
import torch
from torch import nn

from railsense.core.errors import InputError
from railsense.inference import ModelFile, Tensor
from railsense.inference.runner import OnnxRuntimeRunner
from railsense.surface.card import ModelCard, Preprocessing
from railsense.surface.training.networks.network import Network
from railsense.surface.training.output.export import to_onnx
from railsense.surface.training.settings import make_settings

Call = Callable[[Tensor], object]


def paper_network(size: int) -> tuple[Call, Call]:
    """The paper's student, MobileNetV3-Large with 4.21 M parameters: in PyTorch, and in ONNX Runtime."""
    torch.set_num_threads(1)
    network = _settled(timm.create_model("mobilenetv3_large_100", num_classes=3), size, size)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "paper.onnx")
        path.write_bytes(to_onnx(network, Preprocessing(rows=size, columns=size), ["logits"]).SerializeToString())
        runner = OnnxRuntimeRunner(ModelFile(path))
    return torch.inference_mode()(lambda tensor: network(torch.from_numpy(tensor))), runner.run


def half_precision_twin(card: ModelCard) -> tuple[Call, str]:
    """A model's network in eager PyTorch, in FP16 on the GPU; and the name of that set-up."""
    if not torch.cuda.is_available():
        raise InputError("PyTorch finds no GPU")
    trained = json.loads(card.provenance.get("settings", "{}"))
    shape = {name: trained.get(name) for name in ("backbone", "attention", "head", "whole_frame")}
    settings = make_settings(trained.get("recipe", "distil"), pretrained=False, **shape)
    network = Network(settings, len(card.classes), card.preprocessing)
    network = _settled(network, card.preprocessing.rows, card.preprocessing.columns).half().cuda()
    call = torch.inference_mode()(lambda tensor: network(torch.from_numpy(tensor).cuda().half() / 255).cpu())
    return call, f"torch {torch.__version__}, {torch.cuda.get_device_name()}"


def _settled(network: nn.Module, rows: int, columns: int) -> nn.Module:
    """With no batch statistics, activations fade to subnormal numbers, on which a CPU is unfairly slow."""
    torch.optim.swa_utils.update_bn([255 * torch.rand(4, 3, rows, columns)], network)
    return network.eval()
