import subprocess
import unittest

import pytest

from launching import describe
from live import ROOT, assert_wayside_answers, watch


@pytest.mark.launch_test
def generate_test_description():
    return describe("wayside", namespace="launched_wayside")


class TestRunning(unittest.TestCase):
    def test_the_node(self):
        simulator = ROOT / "install/railsense_ros/lib/railsense_ros/simulator"
        arguments = ["--ros-args", "-r", "__ns:=/launched_wayside", "-p", "scenario:=wayside"]
        with watch("/launched_wayside") as watcher, subprocess.Popen([simulator, *arguments]) as process:
            try:
                assert_wayside_answers(watcher)
            finally:
                process.terminate()
