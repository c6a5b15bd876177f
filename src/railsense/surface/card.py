"""What a surface model's ONNX file says about itself: JSON under one metadata key."""

import json
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

from railsense.core.config.base import Section
from railsense.core.config.loading import validate
from railsense.core.errors import InputError
from railsense.core.samples import UNKNOWN
from railsense.inference import ModelFile
from railsense.surface.ingest import PATCH_COLUMNS, PATCH_ROWS

KEY = "railsense.surface"
VERSION = 1

Adhesion = Annotated[float, Field(gt=0, le=1)]


class Preprocessing(Section):
    rows: int = Field(default=PATCH_ROWS, ge=32, le=1024)
    columns: int = Field(default=PATCH_COLUMNS, ge=32, le=1024)
    whole_frame: bool = False
    """The model sees the whole picture, resized, and not a patch of rail."""
    layout: Literal["1x3xHxW RGB 0-255"] = "1x3xHxW RGB 0-255"
    """The graph normalises the values itself."""


class Calibration(Section):
    temperature: float = Field(default=1.0, gt=0)
    """Divides the logits."""
    min_confidence: float = Field(default=0.5, ge=0, le=1)
    min_confidence_of: dict[str, float] = {}  # noqa: RUF012 - pydantic copies defaults
    """Stricter limits for some classes: a wrong "dry" costs more than any other mistake."""
    max_novelty: float = Field(gt=0)
    """The limit on the graph's `novelty` output, the Mahalanobis distance to the nearest class."""


class ModelCard(Section):
    version: Literal[1] = 1
    classes: tuple[str, ...] = Field(min_length=2)
    reject_output: bool = False
    """There is one more logit after the classes', trained on pictures of none of them."""
    preprocessing: Preprocessing = Preprocessing()
    calibration: Calibration
    confusion: tuple[tuple[NonNegativeInt, ...], ...]
    """Counts on the test split: a row a true class; a column a label, with `unknown` last."""
    simulated: bool
    class_mu_max: dict[str, Adhesion] = {}  # noqa: RUF012 - pydantic copies defaults
    provenance: dict[str, str] = {}  # noqa: RUF012
    credit: tuple[str, ...] = ()
    """The pretrained weights that went into the model, with their licences."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        count = len(self.classes)
        if len({*self.classes, UNKNOWN}) != count + 1:
            raise ValueError(f"classes must differ from each other and from '{UNKNOWN}'")
        if any(name in ("", ".", "..") or "/" in name for name in self.classes):
            raise ValueError("each class must be the name of a folder")
        if [len(row) for row in self.confusion] != [count + 1] * count:
            raise ValueError(f"confusion must have {count} rows of {count + 1}")
        if self.class_mu_max and set(self.class_mu_max) != set(self.classes):
            raise ValueError("class_mu_max must name every class, and no other")
        return self


def read_card(model: ModelFile) -> ModelCard:
    """The file's card, checked against its graph."""
    try:
        values = json.loads(model.metadata[KEY])
        version = values["version"]
    except (KeyError, TypeError, ValueError, RecursionError):
        raise InputError(f"{model.path}: not a surface model; make one with `railsense surface train`") from None
    if version != VERSION:
        raise InputError(f"{model.path}: model format {version}, but this railsense reads format {VERSION}")
    card = validate(ModelCard, values, model.path)
    inputs = {"image": (1, 3, card.preprocessing.rows, card.preprocessing.columns)}
    outputs = {"logits": (1, len(card.classes) + card.reject_output), "novelty": (1,)}
    if (model.inputs, model.outputs) != (inputs, outputs):
        raise InputError(f"{model.path}: its metadata needs a graph from {inputs} to {outputs}")
    return card
