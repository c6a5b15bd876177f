"""Train a surface model further on more rendered runs, under more kinds of light. Needs the `train` extra."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from railsense.cli.common import progress, say
from railsense.core.config.camera import CameraConfig
from railsense.core.files import atomic
from railsense.inference import ModelFile
from railsense.surface.training.augment import augment
from railsense.surface.training.dataset import Dataset, load_dataset
from railsense.surface.training.job import Examples, Job, reseed, start_job
from railsense.surface.training.loop import Lesson, fit
from railsense.surface.training.network import Network
from railsense.surface.training.recipes import Fitted, embed
from railsense.surface.training.run import write_tested
from railsense.surface.training.settings import NO_TEACHER, make_settings
from railsense.surface.training.split import Split

HELD_OUT_SHARE = 0.07  # of the runs, for validation and again for the test
HARD_SHARE, HARD_REPEATS = 0.1, 3


def split_by_seed(dataset: Dataset) -> Split:
    """The last runs are held out, as the starting model has learnt the first."""
    place = np.unique([file.run for file in dataset.files], return_inverse=True)[1]
    part = ((place.max() - place) / place.max() // HELD_OUT_SHARE).clip(max=2)
    return Split(*(np.flatnonzero(part == k) for k in (2, 1, 0)))


@torch.no_grad()
def load_exported(network: Network, path: Path, images: Tensor) -> None:
    """Export folds each batch norm into the convolution before it. The statistics of `images` part them again."""
    graph = onnx.load(path).graph
    stored = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    network.load_state_dict({name.removeprefix("network."): value for name, value in stored.items()}, strict=False)
    folded = (node.input[1:] for node in graph.node if node.op_type == "Conv" and "network." not in node.input[1])
    pending = []

    def load_convolution(layer: nn.Conv2d, _: object) -> None:
        weight, bias = (stored[name] for name in next(folded))
        # Filters keep ImageNet's lengths, on which the size of a training step depends.
        gain = (weight.flatten(1).norm(dim=1) / layer.weight.flatten(1).norm(dim=1).clamp(min=1e-3)).clamp(min=1e-6)
        layer.weight.copy_(weight / gain.view(-1, 1, 1, 1))
        pending.append((gain, bias))

    def load_norm(layer: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
        (gain, bias), (variance, mean) = pending.pop(), torch.var_mean(inputs[0], (0, 2, 3))
        values = {"weight": gain * (variance + layer.eps).sqrt(), "bias": gain * mean + bias}
        layer.load_state_dict({**values, "running_mean": mean, "running_var": variance}, strict=False)

    hooks = [
        layer.register_forward_pre_hook(load_norm if isinstance(layer, nn.BatchNorm2d) else load_convolution)
        for layer in network.backbone.modules()
        if isinstance(layer, nn.BatchNorm2d) or (isinstance(layer, nn.Conv2d) and layer.bias is None)
    ]
    logits = network.eval()(images)[0].numpy()
    for hook in hooks:
        hook.remove()
    expected = ModelFile(path).session.run(["logits"], {"image": 255 * images[:1].contiguous().numpy()})[0][0]
    np.testing.assert_allclose(logits, expected, atol=0.01, err_msg=f"{path} is another kind of network")


def relight(images: Tensor, known: Tensor) -> Tensor:
    """Shadows, dark reflections and other cameras' colour. The mean brightness is evidence, and hardly changes."""
    count, _, rows, columns = images.shape

    def draw(low: float, high: float) -> Tensor:
        return torch.empty(count, 1, 1, 1).uniform_(low, high)

    def swell(*cells: int) -> Tensor:
        return functional.interpolate(torch.randn(count, 1, *cells), (rows // 2, columns // 2), mode="bicubic")

    along = torch.linspace(-2, 2, rows // 2).view(-1, 1) * draw(-1, 1).sign()
    shadow = ((along + 0.5 * swell(3, 2) + draw(-1.5, 1.5)) * draw(1, 4).exp()).sigmoid() * (draw(0, 1) < 0.2)
    reflection = (3 * (swell(5, 2) - draw(0.3, 1))).sigmoid() * (draw(0, 1) < 0.15)
    blue = torch.tensor([-1, 0, 1]).view(1, 3, 1, 1)
    gain = (1 - shadow * draw(0.15, 0.5)) * (1 + blue * (shadow - 0.5 * shadow.amax((2, 3), True)) * draw(0, 0.3))
    gain = gain * (1 - reflection * draw(0.15, 0.45))
    gain = gain / gain.mean((1, 2, 3), keepdim=True) * draw(0.96, 1.04)
    # An amber film is "unknown" by its colour alone, so only the classes may lose theirs.
    saturation = draw(0.8, 1.25) * ~((draw(0, 1) < 0.08) & known.view(-1, 1, 1, 1))
    images = torch.lerp(images.mean(1, keepdim=True), images, saturation)
    lit = images * functional.interpolate(gain, (rows, columns), mode="bilinear")
    return lit.clamp(0, 1).contiguous(memory_format=torch.channels_last)


@torch.no_grad()
def with_hard_repeated(network: Network, job: Job) -> Tensor:
    """The training pictures' indices. Most pictures teach a trained model nothing, so the rest come more often."""
    embeddings, labels = embed(network, job, job.examples(job.split.train))
    losses = functional.cross_entropy(network.head(embeddings), labels, reduction="none")
    hard = losses > losses.quantile(1 - HARD_SHARE)
    return torch.from_numpy(job.split.train).repeat_interleave(torch.where(hard, HARD_REPEATS, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="from `railsense surface render`")
    parser.add_argument("model", type=Path, help="MobileNetV3-Small, trained on the first of those runs")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--epochs", type=int, default=3)
    options = parser.parse_args()
    switches = {"teacher": NO_TEACHER, "augment": "geometric", "batch_size": 32, "learning_rate": 5e-4}
    settings = make_settings("distil", **switches, epochs=options.epochs, device="cpu")
    with progress("Reading pictures") as advance:
        dataset = load_dataset(options.folder, settings, CameraConfig(), say, advance)
    checkpoints = options.output.with_name(f"{options.output.name}.checkpoints")
    job = replace(start_job(dataset, settings, say, progress, checkpoints), split=split_by_seed(dataset))
    torch.set_flush_denormal(True)
    reseed(settings.seed)
    images, labels = torch.from_numpy(dataset.images), torch.from_numpy(dataset.labels)
    network = Network(settings, len(dataset.names), dataset.preprocessing).to(memory_format=torch.channels_last)
    load_exported(network, options.model, job.floats(images[torch.randperm(len(images))[:256]]))
    held_out, chosen = job.examples(job.split.validation), with_hard_repeated(network, job)

    def prepare(indices: Tensor) -> Tensor:
        moved = augment(job.floats(images[indices]), settings.augment, whole_frame=False)
        return relight(moved, labels[indices] < len(dataset.classes))

    def validate() -> tuple[Tensor, Tensor]:
        return network.head(embed(network, job, held_out).inputs), held_out.labels

    history = fit(network, Lesson(Examples(chosen, labels[chosen]), prepare, validate), job, settings, "model")
    train, validation = embed(network, job, job.examples(job.split.train[::3])), embed(network, job, held_out)
    fitted = Fitted(network, history, train, validation, network.head(validation.inputs).detach(), network.credit)
    with atomic(options.output) as scratch:
        start = {"refined_from_sha256": ModelFile(options.model).sha256}
        scores = write_tested(job, fitted, settings, scratch, start)[1]
    say(f"wrote {options.output}: {scores.summary()['accuracy']:.1%} of the test split is right")


if __name__ == "__main__":
    main()
