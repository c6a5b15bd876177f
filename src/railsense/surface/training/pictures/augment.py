"""The papers' geometric and pixel transformations, on whole batches and on the training device.

Images are floats from 0 to 1, batch x RGB x rows x columns. Every step is differentiable, for the generator's sake.
"""

import math
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from railsense.surface.training.switches import Augment


def augment(images: Tensor, kind: Augment, *, whole_frame: bool) -> Tensor:
    if kind in ("both", "geometric", "shadows"):
        images = _geometric(images, whole_frame)
    if kind in ("both", "pixel"):
        images = _pixel(images)
    if kind == "shadows":
        images = _shadows(images)
    return images


def _geometric(images: Tensor, whole_frame: bool) -> Tensor:
    """Mirror, rotate, zoom and shift. A scene has an up, and a patch of rail has none but is always upright."""
    rows, columns = images.shape[2:]
    angle = _uniform(images, -1, 1) * math.radians(8 if whole_frame else 2)
    zoom = _uniform(images, 0.7, 1.0) if whole_frame else _uniform(images, 0.88, 1.05)
    across = zoom * _uniform(images, -1, 1).sign()
    along = zoom if whole_frame else zoom * _uniform(images, -1, 1).sign()
    shift_x, shift_y = (_uniform(images, -1, 1) * (1 - zoom).clamp(min=0.05) for _ in range(2))
    cos, sin = angle.cos(), angle.sin()
    entries = [
        across * cos,
        -along * sin * rows / columns,
        shift_x,
        across * sin * columns / rows,
        along * cos,
        shift_y,
    ]
    grid = functional.affine_grid(torch.stack(entries, 1).view(-1, 2, 3), list(images.shape), align_corners=False)
    return functional.grid_sample(images, grid, padding_mode="reflection", align_corners=False)


def _pixel(images: Tensor) -> Tensor:
    """Brightness, contrast, saturation, white balance, blur and noise: mild, since wet rail is mostly darker rail."""
    draw = partial(_each, images)
    blurred = functional.avg_pool2d(images, 3, 1, 1, count_include_pad=False)
    images = torch.lerp(images, blurred, draw(-1, 1).clamp(min=0))
    images = torch.lerp(images.mean(1, keepdim=True), images, draw(0.7, 1.3))
    images = torch.lerp(images.mean((1, 2, 3), keepdim=True), images, draw(0.8, 1.2))
    gain = draw(0.8, 1.2) * torch.cat([draw(0.96, 1.04) for _ in range(3)], 1)
    return (images * gain + torch.randn_like(images) * draw(-0.02, 0.02).clamp(min=0)).clamp(0, 1)


def _shadows(images: Tensor) -> Tensor:
    """Shadows, dark reflections and other cameras' saturation. The mean brightness is evidence, and hardly changes."""
    count, _, rows, columns = images.shape
    draw = partial(_each, images)

    def swell(*cells: int) -> Tensor:
        coarse = torch.randn(count, 1, *cells, device=images.device)
        return functional.interpolate(coarse, (rows // 2, columns // 2), mode="bicubic")

    along = torch.linspace(-2, 2, rows // 2, device=images.device).view(-1, 1) * draw(-1, 1).sign()
    shadow = ((along + 0.5 * swell(3, 2) + draw(-1.5, 1.5)) * draw(1, 4).exp()).sigmoid() * (draw(0, 1) < 0.2)
    reflection = (3 * (swell(5, 2) - draw(0.3, 1))).sigmoid() * (draw(0, 1) < 0.15)
    # Shade is lit by the sky, and so is bluer than what lies in the sun.
    blue = images.new_tensor([-1, 0, 1]).view(1, 3, 1, 1) * (shadow - 0.5 * shadow.amax((2, 3), True)) * draw(0, 0.3)
    gain = (1 - shadow * draw(0.15, 0.5)) * (1 + blue) * (1 - reflection * draw(0.15, 0.45))
    gain = gain / gain.mean((1, 2, 3), keepdim=True) * draw(0.96, 1.04)
    images = torch.lerp(images.mean(1, keepdim=True), images, draw(0.8, 1.25))
    lit = images * functional.interpolate(gain, (rows, columns), mode="bilinear")
    return lit.clamp(0, 1).contiguous(memory_format=torch.channels_last)


def _each(images: Tensor, low: float, high: float) -> Tensor:
    """A random number for each picture, shaped to multiply it."""
    return _uniform(images, low, high).view(-1, 1, 1, 1)


def _uniform(images: Tensor, low: float, high: float) -> Tensor:
    return torch.empty(len(images), device=images.device).uniform_(low, high)
