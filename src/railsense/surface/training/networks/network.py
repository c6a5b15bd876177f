"""A backbone, an attention block and a head. Equation numbers are those of Zuo et al. (2025)."""

import torch
from timm.layers import SEModule
from timm.layers.cbam import CbamModule
from torch import Tensor, nn

from railsense.surface.card import Preprocessing
from railsense.surface.training.networks.backbones import Backbone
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
    def __init__(self, settings: Settings, outputs: int, preprocessing: Preprocessing) -> None:
        super().__init__()
        size = preprocessing.rows, preprocessing.columns
        self.backbone = Backbone(settings.backbone, settings.weights, size, pretrained=settings.pretrained)
        self.backbone.requires_grad_(not settings.frozen)
        self.credit = self.backbone.credit
        self.frozen, self.with_maximum = settings.frozen, settings.head == "spinal-res"
        self.bands = 2 if settings.whole_frame else 1  # a scene has sky above and ground below
        last = self.backbone.channels[-1]
        self.attention = {"none": nn.Identity, "se": SEModule, "cbam": CbamModule}[settings.attention](last)
        channels = sum(self.backbone.channels) * (self.bands + 1) if settings.frozen else last
        if settings.head == "linear":
            decide = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(channels, outputs))
            # With fewer pictures than features, training never corrects most of a random start.
            nn.init.zeros_(decide[1].weight)
        else:
            decide = SpinalHead(channels, outputs, residual=self.with_maximum)
        # Backbones' features differ in scale by orders of magnitude; standardised, one learning rate suits all.
        self.head = nn.Sequential(nn.BatchNorm1d(channels * (1 + self.with_maximum), eps=1e-3, affine=False), decide)

    def embed(self, images: Tensor) -> Tensor:
        """The mean of each channel of the last stage and, for the residual of Eq. 10, its maximum."""
        stages = self.backbone(images)
        if self.frozen:
            # ImageNet's last stage has learnt to ignore gloss, colour and grain, so the earlier ones are read too.
            return torch.cat([_statistics(stage, self.bands) for stage in stages], 1)
        features = self.attention(stages[-1])
        mean = features.mean((2, 3))
        return torch.cat([mean, features.amax((2, 3))], 1) if self.with_maximum else mean

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.embed(images))


def _statistics(features: Tensor, bands: int) -> Tensor:
    """Each channel's mean in each horizontal band, and its mean absolute deviation, which cannot overflow FP16."""
    deviation = (features - features.mean((2, 3), keepdim=True)).abs()
    return torch.cat([part.mean((2, 3)) for part in (*features.chunk(bands, 2), deviation)], 1)
