"""The wheelset observer node, which keeps the learnt wheel radii between runs."""

from pathlib import Path
from typing import cast

from railsense.adhesion.observer.stage import WheelsetObserver
from railsense.core.errors import InputError
from railsense.core.samples import WheelCalibration
from railsense.messages.topics import CALIBRATION
from railsense.pipeline.stages import OBSERVER
from railsense.recordings.radii import load_radii, save_radii
from railsense_ros.stage_node import StageNode

SAVE_EVERY_S = 60.0


class ObserverNode(StageNode):
    def __init__(self) -> None:
        super().__init__(OBSERVER)
        self._path: Path | None = None
        if self.config.observer.keep_radii:
            self._path = self.state_folder() / f"radii-{self.vehicle_key()}.yaml"
            # The stage gets them from the topic, as it will from a recording of the topic.
            self.offer([CALIBRATION])
            if self._path.exists():
                try:
                    self.send([WheelCalibration(self.now_ns(), load_radii(self._path))])
                except InputError as error:  # they can be learnt again, but the file may be a later release's
                    self.get_logger().warning(f"{error}; running without stored wheel radii until it is deleted")
                    self._path = None
            self.every(SAVE_EVERY_S, self._save)

    def close(self) -> None:
        self._save()

    def _save(self) -> None:
        if self._path:
            try:
                save_radii(self._path, cast(WheelsetObserver, self.runner.stage).calibration().wheel_radius_m)
            except OSError as error:
                self.get_logger().warning(f"{self._path}: the wheel radii were not saved: {error.strerror}")
