"""From a labelled folder to a calibrated, tested model file."""

import json
from contextlib import suppress
from pathlib import Path

import torch

from railsense.core.config import Config
from railsense.core.config.surface import SurfaceConfig
from railsense.core.errors import InputError
from railsense.core.files import atomic
from railsense.core.notice import Warn
from railsense.core.samples import UNKNOWN
from railsense.recordings.guards import keep_apart
from railsense.surface.card import ModelCard
from railsense.surface.labelled import CHECKPOINTS
from railsense.surface.model import SurfaceModel
from railsense.surface.scores import Judged, Scores
from railsense.surface.training.fitting.job import Bar, Job, no_bar, reseed, start_job
from railsense.surface.training.fitting.recipes import Fitted, fit_recipe
from railsense.surface.training.output.calibration import Novelty, calibrate
from railsense.surface.training.output.export import Deployed, to_onnx, write_model
from railsense.surface.training.output.result import Trained
from railsense.surface.training.pictures.dataset import load_dataset
from railsense.surface.training.settings import Settings


def train(
    folder: Path, output: Path, settings: Settings, config: Config | None = None, warn: Warn = print, bar: Bar = no_bar
) -> Trained:
    """Write a model to `output`. An interrupted run leaves checkpoints beside it, and the same call resumes."""
    checkpoints = output.with_name(output.name + CHECKPOINTS)
    if output.parent.resolve() != folder.resolve():  # a new folder in there would be taken for a class
        keep_apart([folder], output)
    with atomic(output) as scratch:
        with bar("Reading pictures") as progress:
            dataset = load_dataset(folder, settings, (config or Config()).camera, warn, progress)
        job = start_job(dataset, settings, warn, bar, checkpoints)
        fitted = fit_recipe(job, settings)
        if not fitted.validation_logits.isfinite().all():
            raise InputError(f"{folder}: training diverged; try a lower --learning-rate")
        card, scores = _write_tested(job, fitted, settings, scratch)
    for phase in ("teacher-generator", "teacher", "model-generator", "model", "head"):
        (checkpoints / f"{phase}.safetensors").unlink(missing_ok=True)
    with suppress(OSError):  # anything else in there is the user's
        checkpoints.rmdir()
    return Trained(card, scores, fitted.history, dataset)


def _write_tested(job: Job, fitted: Fitted, settings: Settings, path: Path) -> tuple[ModelCard, Scores]:
    """Calibrate and write the model, score that file on the test split, and write it again with the counts."""
    deployed, card = _calibrated(job, fitted, settings)
    graph = to_onnx(deployed, job.dataset.preprocessing, ["logits", "novelty"])
    write_model(graph, card, path)
    scores = _test(job, SurfaceModel(SurfaceConfig(model=str(path))))
    card = card.model_copy(update={"confusion": tuple(map(tuple, scores.confusion()[:-1].tolist()))})
    write_model(graph, card, path)
    return card, scores


@torch.no_grad()
def _calibrated(job: Job, fitted: Fitted, settings: Settings) -> tuple[Deployed, ModelCard]:
    dataset, logits, classes = job.dataset, fitted.validation_logits.cpu(), len(job.dataset.classes)
    reseed(settings.seed)
    known = fitted.train.labels < classes
    novelty = Novelty(fitted.train.inputs[known], fitted.train.labels[known])
    embeddings, labels = (part.cpu() for part in fitted.validation)
    card = ModelCard(
        classes=dataset.classes,
        reject_output=UNKNOWN in dataset.names,
        preprocessing=dataset.preprocessing,
        calibration=calibrate(logits, novelty(embeddings), labels, dataset, settings),
        confusion=((0,) * (classes + 1),) * classes,
        simulated=dataset.simulated,
        class_mu_max=dataset.class_mu_max,
        provenance={
            "settings": json.dumps(settings.public()),
            "pictures": ", ".join(f"{len(part)} {name}" for name, part in job.split._asdict().items()),
            "pictures_sha256": dataset.sha256,
            "hardware": torch.cuda.get_device_name() if job.device.type == "cuda" else "CPU",
            "torch": str(torch.__version__),
        },
        credit=fitted.credit,
    )
    return Deployed(fitted.network, novelty), card


def _test(job: Job, model: SurfaceModel) -> Scores:
    results = []
    with job.bar("Testing the model") as progress:
        for done, index in enumerate(job.split.test):
            file = job.dataset.files[index]
            results.append(Judged(file.path, file.label, model.judge(job.dataset.images[index])))
            progress(done / len(job.split.test))
    return Scores(model.card.classes, results)
