"""A backbone, an attention block and a head. Equation numbers are those of Zuo et al. (2025)."""

import torch
from timm.layers import SEModule
from timm.layers.cbam import CbamModule
from torch import Tensor, nn

from railsense.surface.training.backbones import Backbone
from railsense.surface.training.settings import Settings

DROPOUT = 0.2


class SpinalHead(nn.Module):
    """Eqs 5 to 10: four narrow layers, each fed one half of the features and the layer before it."""

    def __init__(self, channels: int, outputs: int, *, residual: bool) -> None:
        super().__init__()
        self.residual = residual
        self.half_width, width = channels // 2, -(-channels // 4)
        first, second = self.half_width, channels - self.half_width
        # The paper changes the activation and does not say to what.
        self.segments = nn.ModuleList(
            nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(inputs, width), nn.SiLU())
            for inputs in (first, second + width, first + width, second + width)
        )
        self.out = nn.Linear(channels, outputs)

    def forward(self, embedding: Tensor) -> Tensor:
        channels = self.out.in_features
        halves = embedding[:, : self.half_width], embedding[:, self.half_width : channels]
        spine = [self.segments[0](halves[0])]
        for i in range(1, 4):
            spine.append(self.segments[i](torch.cat([spine[-1], halves[i % 2]], 1)))
        joined = torch.cat(spine, 1)[:, :channels]
        return self.out(joined + embedding[:, channels:] if self.residual else joined)


class Network(nn.Module):
    def __init__(self, settings: Settings, outputs: int) -> None:
        super().__init__()
        self.backbone = Backbone(settings.backbone, settings.weights, pretrained=settings.pretrained)
        self.backbone.requires_grad_(not settings.frozen)
        self.credit = self.backbone.credit
        channels = self.backbone.channels
        self.attention = {"none": nn.Identity, "se": SEModule, "cbam": CbamModule}[settings.attention](channels)
        self.with_maximum = settings.head == "spinal-res"
        decide = (
            nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(channels, outputs))
            if settings.head == "linear"
            else SpinalHead(channels, outputs, residual=self.with_maximum)
        )
        # Backbones' features differ in scale by orders of magnitude; standardised, one learning rate suits all.
        self.head = nn.Sequential(nn.BatchNorm1d(channels * (1 + self.with_maximum), eps=1e-3, affine=False), decide)

    def embed(self, images: Tensor) -> Tensor:
        """Each channel's mean and, for the residual of Eq. 10, its maximum."""
        features = self.attention(self.backbone(images))
        mean = features.mean((2, 3))
        return torch.cat([mean, features.amax((2, 3))], 1) if self.with_maximum else mean

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.embed(images))
