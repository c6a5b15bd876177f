"""The onboard nodes, a process each, started again when they die."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

import psutil
from ament_index_python import get_package_prefix

from railsense_ros.main import SWITCHES, node_names
from railsense_ros.trials.rig import Rig, stop

EVERY_NODE = [f"{switch}:=true" for switch in SWITCHES]
RESPAWN_DELAY_S = 1.0


class Nodes:
    """Under `ros2 launch` where that is installed. Else the trial restarts a node that it has killed."""

    def __init__(self, rig: Rig, config: Path) -> None:
        self._rig, self._config = rig, config
        self.names = node_names("onboard", EVERY_NODE)
        self.launched = shutil.which("ros2") is not None
        self._started: dict[str, psutil.Popen] = {}
        self._killed_s: dict[str, float] = {}
        if self.launched:
            arguments = ("railsense_ros", "onboard.launch.xml", f"config:={config}", *EVERY_NODE)
            self._started["launch"] = rig.start("ros2", "launch", "--noninteractive", *arguments)
        for name in () if self.launched else self.names:
            self._start(name)
        rig.await_nodes(self.names)

    def processes(self) -> dict[str, psutil.Process]:
        found: dict[str, psutil.Process] = {}
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                found |= {Path(word).name: process for word in process.cmdline()[:2] if Path(word).name in self.names}
        return found

    def kill(self, name: str) -> None:
        self.processes()[name].kill()
        if not self.launched:
            self._killed_s[name] = time.monotonic()

    def respawn(self) -> None:
        for name, killed_s in list(self._killed_s.items()):
            if time.monotonic() - killed_s > RESPAWN_DELAY_S:
                del self._killed_s[name]
                self._start(name)

    def stop(self) -> list[str]:
        """The names of those that did not end well."""
        return [name for name, process in self._started.items() if stop(process)]

    def _start(self, name: str) -> None:
        program = Path(get_package_prefix("railsense_ros"), "lib", "railsense_ros", name)
        self._started[name] = self._rig.start(str(program), "--ros-args", "-p", f"config:={self._config}")
