"""A stack under trial in processes of its own, and a node that stands in for the vehicle."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.experimental import EventsExecutor
from rclpy.signals import SignalHandlerOptions

from railsense.core.samples import NS
from railsense.messages.topics import DIAGNOSTICS, Topic
from railsense_ros.base import RailsenseNode
from railsense_ros.dds import confine
from railsense_ros.heap import keep_frame_buffers

PATIENCE_S = 120.0


class Rig:
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder, self._stack = folder, stack
        self.log = folder / "log.txt"
        self.node = RailsenseNode("drivers")
        stack.callback(self.node.destroy_node)
        self.worst_lag_s = 0.0  # of the rig itself, behind its pace
        self.statuses: dict[str, Any] = {}  # the newest diagnostics, by node
        self.node.create_subscription(DiagnosticArray, DIAGNOSTICS.name, self._note, 100)
        self._executor = EventsExecutor()
        stack.callback(self._executor.shutdown)
        self._executor.add_node(self.node)
        stack.callback(self._executor.remove_node, self.node)

    def start(self, *command: str) -> psutil.Popen:
        with self.log.open("ab") as log:
            environment = os.environ | {"ROS_HOME": str(self.folder)}
            # Through a pipe, as under launch, so that a limit on the size of files does not reach the log.
            process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment)
            self._stack.enter_context(subprocess.Popen(["cat"], stdin=process.stdout, stdout=log))
        self._stack.callback(stop, process)
        return process

    def hear(self, topic: Topic, take: Callable[[Any], object]) -> None:
        self.node.listen(topic, lambda topic, data: take(self.node.decoded(topic, data)))

    def wait(self, seconds: float) -> None:
        end_s = time.monotonic() + seconds
        self._executor.spin_once(0)
        while (left_s := end_s - time.monotonic()) > 0:
            self._executor.spin_once(left_s)

    def await_nodes(self, names: Iterable[str]) -> None:
        end_s, wanted = time.monotonic() + PATIENCE_S, set(names)
        while missing := wanted - self.statuses.keys():
            if time.monotonic() > end_s:
                raise TimeoutError(f"{', '.join(missing)} did not start: {self.log.read_text()[-1000:]}")
            self.wait(0.1)
        self.wait(1.5)  # for the nodes to find each other

    def paced(self, arrivals: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
        """Each at its time, which counts from now. Meanwhile the rig listens."""
        start_s = time.monotonic()
        for at_ns, sample in arrivals:
            self.wait(left_s := start_s + at_ns / NS - time.monotonic())
            self.worst_lag_s = max(self.worst_lag_s, -left_s)
            yield at_ns, sample

    def _note(self, message: DiagnosticArray) -> None:
        self.statuses |= {status.name.lstrip("/"): status for status in message.status}


def stop(process: psutil.Popen) -> int:
    if process.poll() is None:
        process.send_signal(signal.SIGINT)
    try:
        return process.wait(20)
    except psutil.TimeoutExpired:
        for each in (*process.children(recursive=True), process):
            each.kill()
        return process.wait()


@contextmanager
def open_rig(offered: Sequence[Topic]) -> Iterator[Rig]:
    """On loopback, and in a domain of its own, so that no running stack takes the trial's signals for real."""
    os.environ |= {"RAILSENSE_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": str(215 + os.getpid() % 18)}
    confine()
    keep_frame_buffers()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # in the background it is ignored, also by our children
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="railsense-trial-")))
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        stack.callback(rclpy.shutdown)
        rig = Rig(folder, stack)
        rig.node.offer(offered)
        yield rig
