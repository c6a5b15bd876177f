"""What the launch_testing tests share. Importing it skips them where ROS 2's launch is not installed."""

import pytest

launch = pytest.importorskip("launch.launch_description", reason="ROS 2's launch packages are not installed")
pytest.importorskip("launch_testing", reason="ROS 2's launch packages are not installed")

from launch.actions import IncludeLaunchDescription  # noqa: E402
from launch.launch_description_sources import AnyLaunchDescriptionSource  # noqa: E402
from launch_testing.actions import ReadyToTest  # noqa: E402

from live import ROOT  # noqa: E402


def describe(name, **arguments):
    source = AnyLaunchDescriptionSource(
        str(ROOT / f"install/railsense_ros/share/railsense_ros/launch/{name}.launch.xml")
    )
    return launch.LaunchDescription(
        [IncludeLaunchDescription(source, launch_arguments=arguments.items()), ReadyToTest()]
    )
