"""The detector: the first half of an ImageNet ResNet-18, frozen, under a small head that marks centres.

Features learnt from photographs are kept as they are, so that a head that saw only drawings still works on photographs.
"""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from railsense.carriage.detection.tiles import KEY, DetectorCard
from railsense.core.files import atomic

BACKBONE = "resnet18.a1_in1k"
WIDE, NARROW, LOOK = 112, 72, 32  # channels


class Conv(nn.Module):
    """A convolution whose batch norm, if it has one, is folded in before it is saved."""

    def __init__(self, ins: int, outs: int, size: int | tuple[int, int] = 3, stride: int = 1, spread: int = 1) -> None:
        super().__init__()
        rows, columns = (size, size) if isinstance(size, int) else size
        padding = ((rows - 1) // 2, (columns - 1) // 2 * spread)
        self.conv = nn.Conv2d(ins, outs, (rows, columns), stride, padding, (1, spread))
        self.norm: nn.Module = nn.Identity()

    def forward(self, maps: Tensor) -> Tensor:
        return self.norm(self.conv(maps))

    def fold(self) -> None:
        if isinstance(self.norm, nn.BatchNorm2d):
            self.conv, self.norm = nn.utils.fuse_conv_bn_eval(self.conv.eval(), self.norm.eval()), nn.Identity()


class Block(nn.Module):
    def __init__(self, ins: int, outs: int, stride: int = 1, size: int | tuple[int, int] = 3, spread: int = 1) -> None:
        super().__init__()
        self.first, self.second = Conv(ins, outs, size, stride), Conv(outs, outs, size, spread=spread)
        self.skip = Conv(ins, outs, 1, stride) if (ins, stride) != (outs, 1) else nn.Identity()

    def forward(self, maps: Tensor) -> Tensor:
        return (self.second(self.first(maps).relu()) + self.skip(maps)).relu()


class Trunk(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = Conv(1, 64, 7, 2)
        self.blocks = nn.ModuleList([Block(64, 64), Block(64, 64), Block(64, 128, 2), Block(128, 128)])

    def forward(self, tiles: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.blocks[1](self.blocks[0](functional.max_pool2d(self.stem(tiles).relu(), 3, 2, 1)))
        return fine, self.blocks[3](self.blocks[2](fine))

    def load_imagenet(self) -> None:
        import timm

        source = timm.create_model(BACKBONE, pretrained=True).eval()
        source.conv1.weight.data = source.conv1.weight.data.sum(1, keepdim=True)  # grey
        pairs = [(self.stem, source.conv1, source.bn1)]
        for ours, theirs in zip(self.blocks, [*source.layer1, *source.layer2], strict=True):
            pairs += [(ours.first, theirs.conv1, theirs.bn1), (ours.second, theirs.conv2, theirs.bn2)]
            pairs += [(ours.skip, *theirs.downsample)] if theirs.downsample else []
        for target, conv, norm in pairs:
            target.conv.load_state_dict(nn.utils.fuse_conv_bn_eval(conv, norm).state_dict())


class Network(nn.Module):
    """Gives `boxes`: for each class a centre's logit, its offset in cells, and the logarithm of its size in cells.

    A general one also gives `look`: features, then the logit of structure; and `columns`: those of joint and train.
    """

    def __init__(self, classes: int, general: bool) -> None:
        super().__init__()
        self.general = general
        self.trunk = Trunk().requires_grad_(False)
        self.fine, self.level = Conv(64, NARROW, 2, 2), Conv(128, NARROW, 1)
        self.half_size, self.quarter_size = Block(128, WIDE, 2, spread=2), Block(WIDE, WIDE, 2, spread=3)
        self.context, self.merge = Conv(WIDE, NARROW, 1), Block(NARROW, NARROW)
        self.boxes = nn.Conv2d(NARROW, 5 * classes, 1)
        nn.init.normal_(self.boxes.weight, std=0.01)
        self.boxes.bias.data[::5] = -4.0  # centres are rare
        if general:
            self.look, self.structure = nn.Conv2d(128, LOOK, 1).requires_grad_(False), nn.Conv2d(NARROW, 1, 1)
            self.columns = nn.Sequential(
                Block(2 * NARROW, 64, 1, (1, 3), 2), Block(64, 64, 1, (1, 5), 4), nn.Conv2d(64, 2, 1)
            )

    def forward(self, tiles: Tensor) -> tuple[Tensor, ...]:
        fine, level = self.trunk(tiles)
        half = self.half_size(level)
        half = half + functional.interpolate(self.quarter_size(half), scale_factor=2.0)
        context = functional.interpolate(self.context(half), scale_factor=2.0)
        maps = self.merge((self.fine(fine) + self.level(level) + context).relu())
        if not self.general:
            return (self.boxes(maps),)
        pooled = torch.cat([maps.mean(2, keepdim=True), maps.amax(2, keepdim=True)], 1)
        return self.boxes(maps), torch.cat([self.look(level), self.structure(maps)], 1), self.columns(pooled)

    def add_batch_norm(self) -> None:
        """For a head that starts from nothing."""
        for name, module in self.named_modules():
            if isinstance(module, Conv) and not name.startswith("trunk"):
                module.norm = nn.BatchNorm2d(module.conv.out_channels)

    def load_onnx(self, path: Path) -> None:
        """Start from a saved detector, in all but its classes."""
        stored = {
            tensor.name.removesuffix("/half"): torch.from_numpy(numpy_helper.to_array(tensor).astype(np.float32))
            for tensor in onnx.load(path).graph.initializer
        }
        own = self.state_dict()
        self.load_state_dict({name: own[name] if name.startswith("boxes") else stored[name] for name in own})

    def save_onnx(self, card: DetectorCard, path: Path) -> None:
        for module in list(self.modules()):
            if isinstance(module, Conv):
                module.fold()
        content, names = io.BytesIO(), ["boxes", "look", "columns"] if self.general else ["boxes"]
        tile = torch.zeros(1, 1, card.height_px, card.tile_px)
        with warnings.catch_warnings(action="ignore"):  # the newer exporter needs another package, and renames weights
            options = {"input_names": ["tile"], "output_names": names, "opset_version": 17, "dynamo": False}
            torch.onnx.export(self.cpu().eval(), (tile,), content, **options)
        model = onnx.load_from_string(content.getvalue())
        for tensor in model.graph.initializer:  # stored in 16 bits, which halves the file; run in 32
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), f"{name}/half"))
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
        onnx.helper.set_model_props(model, {KEY: card.model_dump_json()})
        with atomic(path) as scratch:
            scratch.write_bytes(model.SerializeToString())
