"""The speed of the camera chain against the distillation paper's, and of one back end against another."""

import itertools
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.notice import Warn
from railsense.core.samples import NS, SURFACES, Frame, Pixels
from railsense.evaluation.bench.timing import Row, command, cpu_name, race
from railsense.sim.camera import RailCamera
from railsense.surface.classifier import SurfaceClassifier
from railsense.surface.ingest import CameraIngest, extract_patch
from railsense.surface.model import SurfaceModel, resized, to_tensor

CLIP_FRAMES = 8
CLIP_REPEATS = 4  # so that the timed frames of each clip include one of the searches that check a good track
PAPER_SIZE = 224
SPEED_M_S = 15.0


def paper_preprocessing(bgr: Pixels) -> Pixels:
    """Grey, denoise, enhance, correct the perspective, cut out the rail, resize: the steps of section 3.1, in order.

    The paper does not name its operators, so each is a cheap and usual one, on the grey picture.
    """
    grey = cv2.equalizeHist(cv2.medianBlur(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), 3))
    rows, columns = grey.shape
    frame = np.array([(0, 0), (columns, 0), (columns, rows), (0, rows)], np.float32)
    seen = np.array([(0.1 * columns, 0), (0.9 * columns, 0), (columns, rows), (0, rows)], np.float32)
    flat = cv2.warpPerspective(grey, cv2.getPerspectiveTransform(seen, frame), (columns, rows))
    width = columns // 12
    brightness = cv2.reduce(flat, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0]
    left = int(np.convolve(brightness, np.ones(width), "valid").argmax())
    rail = cv2.resize(flat[:, left : left + width], (PAPER_SIZE, PAPER_SIZE))
    return np.asarray(cv2.cvtColor(rail, cv2.COLOR_GRAY2BGR))


def frame_to_class(config: Config, warn: Warn) -> list[Row]:
    """A rendered 1080p frame to a class, on one CPU thread."""
    config = config.override({"surface.backend": "onnxruntime", "surface.threads": 1})
    # Each surface has a clip and a tracker. Playing a clip forth and back gives a long run with no jump in it.
    clips = _clips(1920, 1080)
    frames = [frame for clip in clips for frame in CLIP_REPEATS * (clip + clip[-2:0:-1])]
    trackers, classifier = [CameraIngest(config) for _ in clips], SurfaceClassifier(config)
    stamps, blind = itertools.count(NS, NS // 30), set()

    def ours(number: int, ingest: CameraIngest) -> None:
        (patch,) = ingest.push(Frame.from_bgr(next(stamps), frames[number]))
        if patch.reason:
            blind.add((number, patch.reason))
        classifier.push(patch)

    rivals: dict[str, Callable[[int], object]] = {
        "railsense": lambda n: ours(n, trackers[n * len(clips) // len(frames)]),
        "railsense, no tracking": lambda n: ours(n, CameraIngest(config)),
    }
    try:
        from railsense.surface.training.networks.baselines import paper_network
    except ModuleNotFoundError as error:
        warn(f"the paper's pipeline needs {error.name}; run, in the clone: pip install '.[train]'")
    else:
        eager, exported = paper_network(PAPER_SIZE)
        rivals["paper's pipeline, PyTorch"] = lambda n: eager(to_tensor(paper_preprocessing(frames[n])))
        rivals["paper's pipeline, ONNX Runtime"] = lambda n: exported(to_tensor(paper_preprocessing(frames[n])))
        ready = to_tensor(paper_preprocessing(frames[0]))
        rivals["paper's network alone, PyTorch"] = lambda n: eager(ready)
        rivals["paper's network alone, ONNX Runtime"] = lambda n: exported(ready)
    with _one_opencv_thread():
        rows = race(rivals, len(frames))
    if blind:  # such a frame skips the model, and would flatter the time
        warn(f"railsense declined {len(blind)} of {len(frames)} frames, so its time is too low")
    return rows


def pictures_to_classes(config: Config, warn: Warn) -> list[Row]:
    """`railsense surface classify` on a folder of 1080p JPEGs, by the wall clock, start-up included."""
    frames, rows = list(itertools.chain(*zip(*_clips(1920, 1080), strict=True))), []
    with tempfile.TemporaryDirectory() as folder:
        classify = command(
            "surface", "classify", folder, *["--model", config.surface.model] * bool(config.surface.model)
        )
        for count in (10, 100):
            for number in range(count):
                cv2.imwrite(str(Path(folder, f"{number}.jpg")), frames[number % len(frames)])
            rows += race({f"{count} pictures: the command": classify}, 1, time.perf_counter)
    return rows


def back_ends(config: Config, warn: Warn) -> list[Row]:
    """A patch to a verdict on each back end, by the wall clock, copies to and from the GPU included."""
    cpu = SurfaceModel(config.override({"surface.backend": "onnxruntime"}).surface)
    frames = itertools.chain(*_clips(640, 360))
    found = (extract_patch(frame, config.camera) for frame in frames)
    patches = [resized(patch.image, cpu.card.preprocessing) for patch in found if not patch.reason]
    if not patches:
        raise InputError("the camera settings give no patch for the rendered frames; time with the defaults")
    rivals: dict[str, Callable[[int], object]] = {"ONNX Runtime": lambda n: cpu.judge(patches[n])}
    facts: dict[str, Row] = {"ONNX Runtime": {"hardware": f"{cpu.runner.description}, {cpu_name()}"}}
    try:
        gpu = SurfaceModel(config.override({"surface.backend": "tensorrt"}).surface)
    except InputError as error:
        warn(f"TensorRT is left out: {error}")
    else:
        rivals["TensorRT FP16"] = lambda n: gpu.judge(patches[n])
        facts["TensorRT FP16"] = {"hardware": gpu.runner.description, **agreement(cpu, gpu, patches)}
    try:
        from railsense.surface.training.networks.baselines import half_precision_twin

        twin, hardware = half_precision_twin(cpu.card)
    except (InputError, ModuleNotFoundError) as error:
        warn(f"PyTorch FP16 is left out: {error}")
    else:
        rivals["PyTorch FP16"] = lambda n: twin(to_tensor(patches[n]))
        facts["PyTorch FP16"] = {"hardware": hardware}
    return [{**row, **facts[row["name"]]} for row in race(rivals, len(patches), time.perf_counter)]


def agreement(first: SurfaceModel, second: SurfaceModel, patches: list[Pixels]) -> Row:
    pairs = [(first.judge(patch), second.judge(patch)) for patch in patches]
    return {
        "patches": len(pairs),
        "same_label": sum(a.label == b.label for a, b in pairs),
        "max_probability_gap": max(
            float(np.abs(np.subtract(a.probabilities, b.probabilities)).max()) for a, b in pairs
        ),
        "max_novelty_gap": max(abs(a.novelty - b.novelty) for a, b in pairs),
    }


def _clips(width: int, height: int) -> list[list[Pixels]]:
    """For each surface, consecutive frames at 30 Hz from a camera of a fresh seed."""
    camera = RailCamera(width, height, secrets.randbelow(2**32))

    def frame(number: int, surface: int) -> Pixels:
        return camera.render(number * SPEED_M_S / 30, lambda metres: np.full(metres.shape, surface), SPEED_M_S)

    return [[frame(number, surface) for number in range(CLIP_FRAMES)] for surface in range(len(SURFACES))]


@contextmanager
def _one_opencv_thread() -> Iterator[None]:
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(before)
