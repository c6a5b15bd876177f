"""A trained twist classifier, and its file: plain arrays and a JSON card in a zip."""

import zipfile
import zlib
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from pydantic import Field, ValidationError

from railsense.core.arrays import Floats
from railsense.core.config.base import Section
from railsense.core.errors import InputError, first_cause
from railsense.core.files import atomic, package_path
from railsense.wheelset import novelty
from railsense.wheelset.alarm import SPAN, span_features
from railsense.wheelset.classes import CLASSES
from railsense.wheelset.features import compressed, features, informed
from railsense.wheelset.network import Kind, Layer, Network
from railsense.wheelset.windows import LENGTH

Method = Literal["spectral", "sgan", "cnn", "mlp"]
METHODS = get_args(Method)
SHIPPED = package_path("wheelset", "models", "twist.npz")
MAX_BYTES = 50_000_000
NEVER = 2.0  # a threshold that no probability reaches


class Limits(Section):
    """What a window must meet to be given a class. All are learnt in training."""

    confidence: float = Field(ge=0, le=NEVER)
    informed_confidence: float = Field(ge=0, le=NEVER)
    distance: float = Field(gt=0)
    step_rad: float = Field(gt=0)
    flat_allowed: bool
    speed_m_s: tuple[float, float]
    ringing_hz: tuple[float, float]
    lowest_level: tuple[float, ...] = Field(min_length=len(CLASSES), max_length=len(CLASSES))
    twist_per_nm: float = Field(ge=0)  # 0: not known
    torque_tolerance: float = Field(ge=0)
    alarm: float = Field(ge=0, le=NEVER)


class Card(Section):
    version: Literal[1] = 1
    method: Method
    simulated: bool = False
    own_axle: bool = False  # simulated, but by the user, who may have described any wheelset
    limits: Limits
    scores: dict[str, Any]
    layers: dict[str, list[Kind]] = {}  # noqa: RUF012 - copied
    leak: float = 0.0

    @property
    def is_of_reference(self) -> bool:
        """Whether it learnt the wheelset of `classes`, as the shipped one did, so that it can be scaled to another."""
        return self.simulated and not self.own_axle


class Model(NamedTuple):
    card: Card
    network: Network
    known: Floats  # the places, in `novelty`, of the training windows
    alarm: Network | None  # only with enough labelled spans
    informed: Network | None  # also takes speed and torque; only with many labels

    def logits(self, twist_rad: Floats, of_features: Floats) -> Floats:
        return self.network.logits(of_features if self.card.method == "spectral" else compressed(twist_rad))

    def marked(self, **facts: bool) -> "Model":
        return self._replace(card=self.card.model_copy(update=facts))

    def save(self, path: Path) -> None:
        named = {"class": self.network, "alarm": self.alarm, "informed": self.informed}
        networks = {name: network for name, network in named.items() if network}
        kinds = {name: [layer.kind for layer in network.layers] for name, network in networks.items()}
        card = self.card.model_copy(update={"layers": kinds, "leak": self.network.leak})
        arrays: dict[str, Any] = {"card": np.array(card.model_dump_json()), "known": self.known.astype(np.float32)}
        for name, network in networks.items():
            for number, (_, weight, bias) in enumerate(network.layers):
                arrays |= {f"{name}_weight_{number}": weight, f"{name}_bias_{number}": bias}
        with atomic(path) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, **arrays)


def load_model(path: Path) -> Model:
    if not path.is_file():
        raise InputError(f"{path}: no such model file")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes for a wheelset model")
        with np.load(path, allow_pickle=False) as arrays:
            card = Card.model_validate_json(str(arrays["card"]))
            networks = {
                name: Network(_layers(arrays, name, card), card.leak * (name == "class")) for name in card.layers
            }
            model = Model(
                card, networks["class"], arrays["known"].astype(float), networks.get("alarm"), networks.get("informed")
            )
        _try_out(model)
    except ValidationError as error:
        raise InputError(f"{path}: not a wheelset model that this version reads: {first_cause(error)}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, IndexError, TypeError) as error:
        raise InputError(f"{path}: not a model made by railsense wheelset train: {error}") from None
    return model


def _layers(arrays: Any, name: str, card: Card) -> tuple[Layer, ...]:
    return tuple(
        Layer(kind, arrays[f"{name}_weight_{number}"].astype(float), arrays[f"{name}_bias_{number}"].astype(float))
        for number, kind in enumerate(card.layers[name])
    )


def _try_out(model: Model) -> None:
    """Arrays that do not fit together fail here, and not on the locomotive."""
    twist_rad = np.zeros((SPAN, LENGTH))
    found = features(twist_rad)
    outputs = [model.logits(twist_rad, found)]
    if model.alarm:
        outputs.append(model.alarm.logits(span_features(twist_rad[None], found[None])))
    if model.informed:
        outputs.append(model.informed.logits(informed(found, np.ones(SPAN), np.ones(SPAN))))
    sound = all(logits.shape[1:] == (len(CLASSES),) and np.isfinite(logits).all() for logits in outputs)
    if not sound or model.known.shape[1:] != (novelty.DIMENSIONS,) or not np.isfinite(model.known).all():
        raise ValueError("its arrays are damaged")
