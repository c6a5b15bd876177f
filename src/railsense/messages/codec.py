"""Samples to and from CDR bytes. Live nodes subscribe and publish raw, so they and bags share this one path."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from math import nan
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from railsense.core import samples
from railsense.core.files import package_path
from railsense.core.samples import NS
from railsense.messages.topics import BY_SAMPLE, Topic


@cache
def typestore() -> Typestore:
    """Jazzy's messages and ours, the latter read from the .msg files."""
    store = get_typestore(Stores.ROS2_JAZZY)
    ours: dict[str, Any] = {}
    for path in package_path("msg").glob("*.msg"):
        ours |= get_types_from_msg(path.read_text(encoding="utf-8"), f"railsense_msgs/msg/{path.stem}")
    store.register(ours)
    return store


def prepare(topic: Topic) -> None:
    """Do now what the topic's first message would have to wait for."""
    typestore().get_msgdef(topic.message)


def encode(sample: Any) -> bytes:
    name = BY_SAMPLE[type(sample)].message
    return bytes(typestore().serialize_cdr(_to_message(sample, name), name))


def decode(topic: Topic, data: bytes | memoryview, store: Typestore | None = None) -> Any:
    """`store` holds a bag's own definitions. A field that they lack takes the sample's default."""
    return _to_sample((store or typestore()).deserialize_cdr(data, topic.message), topic.sample)


@cache
def _layout(name: str) -> tuple[Any, tuple[str, ...], list[tuple[int, Callable[[Any], Any]]]]:
    """A message's class, its fields, and for each sequence among them its place and how to fill it."""
    sequences: list[tuple[int, Callable[[Any], Any]]] = []
    detail: Any
    for place, (_, (kind, detail)) in enumerate(fields := typestore().fielddefs[name][1]):
        if kind == Nodetype.SEQUENCE:
            item_kind, item = detail[0]
            if item_kind == Nodetype.NAME:
                sequences.append((place, partial(_to_messages, name=item)))
            else:
                sequences.append((place, list if item[0] == "string" else partial(np.asarray, dtype=item[0])))
    return typestore().types[name], tuple(field for field, _ in fields), sequences


def _to_messages(parts: Sequence[Any], name: str) -> list[Any]:
    message, fields, sequences = _layout(name)
    if not sequences and "header" not in fields and all(part._fields == fields for part in parts):
        return [message(*part) for part in parts]
    return [_to_message(part, name) for part in parts]


def _to_message(sample: Any, name: str) -> Any:
    message, fields, sequences = _layout(name)
    special = _special_fields(sample)
    if fields[0] == "header":
        types: dict[str, Any] = typestore().types
        time = types["builtin_interfaces/msg/Time"](*divmod(sample.stamp_ns, NS))
        special["header"] = types["std_msgs/msg/Header"](time, getattr(sample, "frame_id", ""))
    values = [special[field] if field in special else getattr(sample, field) for field in fields]
    for place, convert in sequences:
        values[place] = convert(values[place])
    return message(*values)


def _special_fields(sample: Any) -> dict[str, Any]:
    """The fields of a message that its sample does not hold under the same name."""
    types: dict[str, Any] = typestore().types
    match sample:
        case samples.AxleSample(_, speeds, torques, names):
            names = names or [f"axle_{index}" for index in range(len(speeds))]
            return {"name": names, "position": (), "velocity": speeds, "effort": torques}
        case samples.SpeedSample(_, speed_m_s):
            vector = types["geometry_msgs/msg/Vector3"]
            return {"twist": types["geometry_msgs/msg/Twist"](vector(speed_m_s, 0.0, 0.0), vector(0.0, 0.0, 0.0))}
        case samples.GnssFix():
            return {
                "status": types["sensor_msgs/msg/NavSatStatus"](0, 1),  # a fix, from GPS
                "altitude": nan,
                "position_covariance": np.zeros(9),
                "position_covariance_type": 0,
            }
        case samples.RailPatch(stamp_ns, frame_id, image):
            return {"image": _to_message(samples.Frame.from_bgr(stamp_ns, image, frame_id), "sensor_msgs/msg/Image")}
    return {}


def _to_sample(message: Any, kind: Any) -> Any:
    fields = dict(vars(message))
    if header := fields.get("header"):
        fields |= {"stamp_ns": header.stamp.sec * NS + header.stamp.nanosec, "frame_id": header.frame_id}
    match kind:
        case samples.AxleSample:
            fields |= {"wheel_speed_rad_s": message.velocity, "torque_nm": message.effort, "names": message.name}
        case samples.SpeedSample:
            fields["speed_m_s"] = message.twist.linear.x
        case samples.GnssFix if message.status.status < 0:
            fields |= {"latitude": nan, "longitude": nan}
        case samples.RailPatch:
            fields["image"] = message.image.data.reshape(message.image.height, message.image.width, 3)
        case samples.WheelsetState:
            fields["axles"] = [_to_sample(axle, samples.AxleState) for axle in message.axles]
        case samples.AdhesionEstimate:
            fields["axles"] = [_to_sample(axle, samples.AxleAdhesion) for axle in message.axles]
    return kind(**{name: _plain(fields[name]) for name in kind._fields if name in fields})


def _plain(value: Any) -> Any:
    """Short numeric arrays as lists, on which per-sample code is quicker. Pixels stay a view of the message."""
    return value.tolist() if isinstance(value, np.ndarray) and value.dtype != np.uint8 else value
