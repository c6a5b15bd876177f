"""Feature extractors with ImageNet weights: any timm model, or torchvision's GoogLeNet."""

import logging
import pickle
from pathlib import Path

import timm
import torch
import torchvision
from safetensors import SafetensorError
from torch import Tensor, nn

from railsense.core.errors import InputError

GOOGLENET = "googlenet"
_LOADING_ERRORS = (OSError, RuntimeError, ValueError, KeyError, EOFError, pickle.UnpicklingError, SafetensorError)


class Backbone(nn.Module):
    """RGB from 0 to 1 in, the feature map of each stage out."""

    def __init__(self, name: str, weights: Path | None, size: tuple[int, int], *, pretrained: bool) -> None:
        super().__init__()
        if name != GOOGLENET and not timm.is_model(name):
            raise InputError(f"{name}: neither {GOOGLENET} nor the name of a timm model")
        try:
            self.body = _googlenet(weights, pretrained) if name == GOOGLENET else _timm(name, weights, size, pretrained)
        except _LOADING_ERRORS as error:
            cause = str(error).strip().partition("\n")[0][:200]
            if weights:
                raise InputError(f"{weights}: not a file of weights for {name}: {cause}") from None
            raise InputError(f"{name}: no weights ({cause}); give a file with --weights or --teacher-weights") from None
        facts = self.body.pretrained_cfg
        self.register_buffer("mean", torch.tensor(facts["mean"]).view(1, 3, 1, 1))
        self.register_buffer("std", torch.tensor(facts["std"]).view(1, 3, 1, 1))
        self.channels: list[int] = [1024] if name == GOOGLENET else self.body.feature_info.channels()
        source = facts.get("hf_hub_id") or name
        origin = f"{name} from the file {weights.name}; published as {source}" if weights else source
        self.credit = (f"{origin}, licence {facts.get('license', 'not stated')}",) if pretrained else ()

    def forward(self, images: Tensor) -> list[Tensor]:
        stages = self.body((images - self.mean) / self.std)
        channels_last = getattr(self.body, "output_fmt", "") == "NHWC"
        return [stage.permute(0, 3, 1, 2) if channels_last else stage for stage in stages]


def _timm(name: str, weights: Path | None, size: tuple[int, int], pretrained: bool) -> nn.Module:
    overlay = {"file": str(weights), "custom_load": False} if weights else None
    sized = {"img_size": size} if timm.get_pretrained_cfg(name).fixed_input_size else {}
    logging.getLogger("timm").setLevel(logging.ERROR)  # it warns that ImageNet's classifier goes unused
    return timm.create_model(name, pretrained=pretrained, pretrained_cfg_overlay=overlay, features_only=True, **sized)


class _GoogLeNet(nn.Sequential):
    """torchvision's layers, in the manner of a timm model of one stage."""

    # Its weights expect inputs from -1 to 1.
    pretrained_cfg = {"mean": (0.5,) * 3, "std": (0.5,) * 3, "hf_hub_id": "torchvision's GoogLeNet"}  # noqa: RUF012

    def forward(self, images: Tensor) -> list[Tensor]:
        return [super().forward(images)]


def _googlenet(weights: Path | None, pretrained: bool) -> nn.Module:
    network = torchvision.models.GoogLeNet(init_weights=False)
    if pretrained and weights:
        network.load_state_dict(timm.models.load_state_dict(str(weights), weights_only=True))
    elif pretrained:
        published = torchvision.models.GoogLeNet_Weights.IMAGENET1K_V1
        network.load_state_dict(published.get_state_dict(check_hash=True, weights_only=True))
    layers = [layer for name, layer in network.named_children() if name.startswith(("conv", "maxpool", "inception"))]
    return _GoogLeNet(*layers)
