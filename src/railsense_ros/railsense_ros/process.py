"""Runs some nodes in this process until one finishes or a signal comes."""

import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import rclpy
from rclpy.exceptions import InvalidNamespaceException
from rclpy.experimental import EventsExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.signals import SignalHandlerOptions

from railsense.cli.common import progress
from railsense.core.errors import InputError
from railsense.pipeline import stages
from railsense.recordings.bags import refuse_existing
from railsense_ros.base import RailsenseNode
from railsense_ros.event_recorder import EventRecorderNode
from railsense_ros.fusion import FusionNode
from railsense_ros.ingest import IngestNode
from railsense_ros.markers import MarkerNode
from railsense_ros.observer import ObserverNode
from railsense_ros.recorder import RecorderNode
from railsense_ros.sources import PlayerNode, SimulatorNode, SourceNode
from railsense_ros.stage_node import StageNode

NODES: dict[str, Callable[[], RailsenseNode]] = {
    **{spec.name: partial(StageNode, spec) for spec in stages.STAGES},
    stages.INGEST.name: IngestNode,
    stages.OBSERVER.name: ObserverNode,
    stages.FUSION.name: FusionNode,
    "event_recorder": EventRecorderNode,
    "marker_publisher": MarkerNode,
    "simulator": SimulatorNode,
    "bag_player": PlayerNode,
}
LAST_WORDS_S = 0.2  # for the recorder to hear what the stages still held
_BAD_ARGUMENTS = (rclpy_implementation.RCLError, rclpy_implementation.UnknownROSArgsError, InvalidNamespaceException)


def spin(names: Sequence[str], ros_arguments: Sequence[str], record: Path | None = None) -> None:
    stop = threading.Event()
    hang_up = () if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else (signal.SIGHUP,)  # nohup ignores it
    for number in (signal.SIGINT, signal.SIGTERM, *hang_up):
        signal.signal(number, lambda *_: stop.set())
    makers = [NODES[name] for name in names]
    if record:
        refuse_existing(record)
        makers.append(partial(RecorderNode, record))
    try:
        rclpy.init(args=["railsense", *ros_arguments], signal_handler_options=SignalHandlerOptions.NO)
    except _BAD_ARGUMENTS as error:
        raise InputError(f"--ros-args: {error}") from None
    with ExitStack() as stack:
        stack.callback(rclpy.shutdown)
        nodes = []
        for make in makers:
            nodes.append(make())
            stack.callback(nodes[-1].destroy_node)
            stack.callback(nodes[-1].close)
        # A third of the cost per message of the default executor, which rebuilds its wait set every time.
        executor = EventsExecutor()
        stack.callback(executor.shutdown)
        for node in nodes:
            executor.add_node(node)
            stack.callback(executor.remove_node, node)
        nodes[0].get_logger().info(f"running {', '.join(node.get_name() for node in nodes)}")
        source = next((node for node in nodes if isinstance(node, SourceNode)), None)
        if source:
            advance = stack.enter_context(progress("Driving"))
            source.every(0.5, lambda: advance(source.progress()))
        while not stop.is_set() and not (source and source.finished):
            executor.spin_once(0.1)
        for node in nodes:
            node.finish()
        end_s = time.monotonic() + LAST_WORDS_S
        while time.monotonic() < end_s:
            executor.spin_once(0.02)
