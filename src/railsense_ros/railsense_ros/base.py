"""What every node shares: the config as parameters, clocks, diagnostics, and topics that carry samples."""

import os
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from urllib.parse import quote

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rosbags.serde import SerdeError

from railsense.core.config import load_config
from railsense.core.errors import InputError, suggest
from railsense.messages.codec import decode, encode, prepare
from railsense.messages.topics import IMAGE, STATUS, STRIP, Topic
from railsense.operation.health import Need
from railsense_ros.diagnostics import PERIOD_S, Diagnostics
from railsense_ros.heap import keep_frame_buffers

# Parameters outside the config. One process gives each to all its nodes, so every node must accept them all.
PLAIN_PARAMETERS = ("config", "scenario", "seed", "seconds", "bag", "use_sim_time", "start_type_description_service")
SIGNAL_DEPTH = 2000  # 20 s of axle samples at 100 Hz
STRIP_DEPTH = 500  # large, but a lost one leaves a hole in the wagon
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def qos(topic: Topic, *, subscribing: bool) -> QoSProfile:
    """A best-effort subscription hears drivers of either kind, and a reliable publisher serves either kind."""
    if topic.delivery == "latched" or (topic == STATUS and not subscribing):
        return LATCHED
    best_effort = subscribing and topic.delivery != "result"
    return QoSProfile(
        depth=5 if topic.delivery == "frames" else STRIP_DEPTH if topic == STRIP else SIGNAL_DEPTH,
        reliability=ReliabilityPolicy.BEST_EFFORT if best_effort else ReliabilityPolicy.RELIABLE,
    )


def message_class(topic: Topic) -> Any:
    package, _, name = topic.message.split("/")
    return resolve_name(f"{package}.msg:{name}")


class RailsenseNode(Node):
    def __init__(self, name: str, sections: Iterable[str] = ()) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        given = {key: parameter.value for key, parameter in self.get_parameters_by_prefix("").items()}
        for key in given:
            if "." not in key and key not in PLAIN_PARAMETERS:
                raise InputError(f"parameter {key}: unknown name; {suggest(key, PLAIN_PARAMETERS)}")
        self.config = load_config(str(self.plain_parameter("config", ""))).override(
            {key: value for key, value in given.items() if "." in key and not key.startswith("qos_overrides.")},
            "parameter",
        )
        for section in sections:
            values = getattr(self.config, section)
            for key, field in type(values).model_fields.items():
                if isinstance(value := getattr(values, key), str | int | float):
                    self.plain_parameter(f"{section}.{key}", value, field.description)
        self.add_on_set_parameters_callback(self._refuse_changes)
        self._senders: dict[type, Any] = {}
        self._simulated_time = self.get_parameter("use_sim_time").value
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._epoch_ns = time.time_ns() - time.monotonic_ns()
        self.diagnostics = Diagnostics(self, self.config.vehicle.name, self.status)
        self.every(PERIOD_S, self.diagnostics.publish)

    def plain_parameter(self, name: str, default: Any, description: str = "") -> Any:
        if not self.has_parameter(name):
            self.declare_parameter(name, default, ParameterDescriptor(description=description, read_only=True))
        return self.get_parameter(name).value

    def now_ns(self) -> int:
        return self.get_clock().now().nanoseconds

    def steady_ns(self) -> int:
        """The time that silence is judged by: /clock's where that is followed, else one that cannot be set."""
        return self.now_ns() if self._simulated_time else time.monotonic_ns()

    def log_time_ns(self) -> int:
        """Log times order a replay, so they must not follow the system clock when it is set."""
        return self._epoch_ns + time.monotonic_ns()

    def every(self, period_s: float, callback: Callable[[], object]) -> None:
        """An ordinary timer would stall for as long as the system clock is set back."""
        self.create_timer(period_s, callback, clock=self._steady_clock)

    @staticmethod
    def state_folder() -> Path:
        return Path(os.environ.get("ROS_HOME") or Path.home() / ".ros", "railsense")

    def vehicle_key(self) -> str:
        return quote(f"{self.get_namespace()}/{self.config.vehicle.name}".strip("/"), safe="")

    def offer(self, topics: Iterable[Topic]) -> None:
        for topic in topics:
            prepare(topic)
            profile = qos(topic, subscribing=False)
            self._senders[topic.sample] = self.create_publisher(message_class(topic), topic.name, profile)

    def is_heard(self, topic: Topic) -> bool:
        return self._senders[topic.sample].get_subscription_count() > 0

    def send(self, samples: Iterable[Any]) -> None:
        for sample in samples:
            self._senders[type(sample)].publish(encode(sample))

    def listen(self, topic: Topic, receive: Callable[[Topic, bytes], object], need: Need = "counted") -> None:
        """Raw, so that a frame is never copied into a Python message."""
        prepare(topic)
        subscribe = partial(self.create_subscription, message_class(topic), topic.name, raw=True)
        health = self.diagnostics.watch(topic, need)
        if topic == IMAGE:
            keep_frame_buffers()

        last = b""

        def on_message(data: bytes) -> None:
            health.heard(time.monotonic())
            receive(topic, data)

        def on_status(data: bytes) -> None:
            nonlocal last
            on_message(last := data)

        events = SubscriptionEventCallbacks(message_lost=lambda lost: health.drop("lost", lost.total_count_change))
        subscribe(on_status if topic == STATUS else on_message, qos(topic, subscribing=True), event_callbacks=events)
        if topic == STATUS:  # a brake that was reported once, before this node started or in a lost message, counts
            quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
            subscribe(lambda data: None if data == last else on_status(data), LATCHED, event_callbacks=quiet)

    def decoded(self, topic: Topic, data: bytes) -> Any:
        """None for a malformed message, which is counted."""
        try:
            return decode(topic, data)
        except (SerdeError, ValueError) as error:
            self.diagnostics.inputs[topic].drop("malformed", detail=str(error))
            return None

    def status(self) -> dict[str, str]:
        """The node's own facts for diagnostics."""
        return {}

    def finish(self) -> None:
        """Called once at the end, while the other nodes still listen."""

    def close(self) -> None:
        """Called once, before the node is destroyed."""

    def _refuse_changes(self, parameters: list[Any]) -> Any:
        fixed = any(self.has_parameter(each.name) and each.name != "use_sim_time" for each in parameters)
        return SetParametersResult(successful=not fixed, reason="parameters are read at start" * fixed)
