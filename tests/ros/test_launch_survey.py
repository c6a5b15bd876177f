import subprocess
import unittest

import pytest

from launching import describe
from live import ROOT, assert_survey_answers, watch


@pytest.mark.launch_test
def generate_test_description():
    return describe("survey", namespace="launched_survey")


class TestRunning(unittest.TestCase):
    def test_the_node(self):
        simulator = ROOT / "install/railsense_ros/lib/railsense_ros/simulator"
        arguments = ["--ros-args", "-r", "__ns:=/launched_survey", "-p", "scenario:=survey"]
        with watch("/launched_survey") as watcher, subprocess.Popen([simulator, *arguments]) as process:
            try:
                assert_survey_answers(watcher)
            finally:
                process.terminate()
