"""What every node shares: the config as parameters, and topics that carry samples."""

from collections.abc import Callable, Iterable
from functools import partial
from pkgutil import resolve_name
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from railsense.core.config import load_config
from railsense.core.errors import InputError, suggest
from railsense.messages.codec import encode
from railsense.messages.topics import STATUS, Topic

# Parameters outside the config. One process gives each to all its nodes, so every node must accept them all.
PLAIN_PARAMETERS = ("config", "scenario", "seed", "seconds", "bag", "use_sim_time", "start_type_description_service")
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def qos(topic: Topic, *, subscribing: bool) -> QoSProfile:
    """A best-effort subscription hears drivers of either kind, and a reliable publisher serves either kind."""
    if topic.delivery == "latched" or (topic == STATUS and not subscribing):
        return LATCHED
    best_effort = subscribing and topic.delivery != "result"
    return QoSProfile(
        depth=5 if topic.delivery == "frames" else 500,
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

    def plain_parameter(self, name: str, default: Any, description: str = "") -> Any:
        if not self.has_parameter(name):
            self.declare_parameter(name, default, ParameterDescriptor(description=description, read_only=True))
        return self.get_parameter(name).value

    def now_ns(self) -> int:
        return self.get_clock().now().nanoseconds

    def offer(self, topics: Iterable[Topic]) -> None:
        for topic in topics:
            profile = qos(topic, subscribing=False)
            self._senders[topic.sample] = self.create_publisher(message_class(topic), topic.name, profile)

    def is_heard(self, topic: Topic) -> bool:
        return self._senders[topic.sample].get_subscription_count() > 0

    def send(self, samples: Iterable[Any]) -> None:
        for sample in samples:
            self._senders[type(sample)].publish(encode(sample))

    def listen(self, topic: Topic, receive: Callable[[Topic, bytes], None]) -> None:
        """Raw, so that a frame is never copied into a Python message."""
        subscribe = partial(self.create_subscription, message_class(topic), topic.name, raw=True)
        heard = False

        def on_message(data: bytes) -> None:
            nonlocal heard
            heard = True
            receive(topic, data)

        subscribe(on_message, qos(topic, subscribing=True))
        if topic == STATUS:  # a brake that was reported once, before this node started, must not be missed
            quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
            subscribe(lambda data: None if heard else receive(topic, data), LATCHED, event_callbacks=quiet)

    def close(self) -> None:
        """Called once, before the node is destroyed."""

    def _refuse_changes(self, parameters: list[Any]) -> Any:
        fixed = any(self.has_parameter(each.name) and each.name != "use_sim_time" for each in parameters)
        return SetParametersResult(successful=not fixed, reason="parameters are read at start" * fixed)
