"""The training loop."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from railsense.carriage.training.network import LOOK, Network
from railsense.core.notice import Progress

BATCH = 8

Crop = dict[str, np.ndarray]


def fit(network: Network, crop: Callable[[], Crop], steps: int, rate: float, done: Progress) -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    # Three times quicker where the processor has it, and far slower where it has not.
    bfloat16 = device == "cpu" and torch.cpu._is_avx512_bf16_supported()
    network.to(device, memory_format=torch.channels_last).train()
    learning = [weights for weights in network.parameters() if weights.requires_grad]
    optimiser = torch.optim.AdamW(learning, rate, weight_decay=0.02)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = rate * min((step + 1) / (0.05 * steps + 1), 1, 1.6 * (1 - step / steps))
        crops = [crop() for _ in range(BATCH)]
        batch = {name: torch.from_numpy(np.stack([one[name] for one in crops])).to(device) for name in crops[0]}
        with torch.autocast(device, torch.bfloat16, enabled=bfloat16):
            outputs = network(batch["tile"].contiguous(memory_format=torch.channels_last))
        optimiser.zero_grad()
        _loss([output.float() for output in outputs], batch).backward()
        torch.nn.utils.clip_grad_norm_(learning, 5.0)
        optimiser.step()
        done((step + 1) / steps)
    network.cpu().eval()


def _peaks_loss(logits: Tensor, heat: Tensor) -> Tensor:
    """The quality focal loss, for each peak."""
    each = functional.binary_cross_entropy_with_logits(logits, heat, reduction="none") * (logits.sigmoid() - heat) ** 2
    return each.sum() / (heat > 0.9).sum().clamp(min=1)


def _loss(outputs: list[Tensor], batch: dict[str, Tensor]) -> Tensor:
    wanted = batch["boxes"]
    given, near = outputs[0].reshape(wanted.shape), wanted[:, :, :1] ** 2
    loss = 2 * _peaks_loss(given[:, :, 0], wanted[:, :, 0])
    loss = loss + ((given[:, :, 1:] - wanted[:, :, 1:]).abs() * near).sum() / near.sum().clamp(min=1) / 2
    if len(outputs) > 1:
        columns = outputs[2][:, :, 0]
        loss = loss + functional.binary_cross_entropy_with_logits(outputs[1][:, LOOK], batch["structure"])
        loss = loss + 0.5 * _peaks_loss(columns[:, 0], batch["columns"][:, 0])
        loss = loss + functional.binary_cross_entropy_with_logits(columns[:, 1], batch["columns"][:, 1])
    return loss


def fit_look(network: Network, crops: list[Crop]) -> None:
    """Keep the directions in which the trunk's features vary most along a vehicle, half whitened."""
    with torch.no_grad():
        features = network.trunk(torch.from_numpy(np.stack([crop["tile"] for crop in crops])))[1]
    on_vehicle = torch.from_numpy(np.stack([crop["structure"] for crop in crops])) > 0.5
    samples = (features - features.mean(3, keepdim=True)).permute(0, 2, 3, 1)[on_vehicle]
    variances, directions = torch.linalg.eigh(torch.cov(samples.T))
    weights = (directions[:, -LOOK:] / variances[-LOOK:] ** 0.25).T
    network.look.weight.data = (weights / (samples @ weights.T).std())[..., None, None].contiguous()
    network.look.bias.data = -network.look.weight.data[..., 0, 0] @ features.mean((0, 2, 3))
