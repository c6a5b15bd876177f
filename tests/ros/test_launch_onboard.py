import unittest

import psutil
import pytest

from launching import describe
from live import assert_onboard_is_up, watch


@pytest.mark.launch_test
def generate_test_description():
    return describe("onboard", namespace="launched_onboard", config="emu", wheelset="true")


class TestRunning(unittest.TestCase):
    def test_the_chain_comes_up_and_a_killed_node_comes_back(self):
        with watch("/launched_onboard") as watcher:
            assert_onboard_is_up(watcher, "EMU motor car")
            watcher.until_said("wheelset_classifier", "wheelset/twist has no publisher")
            assert "/launched_onboard/grease_sensor" not in watcher.diagnostics()
            (node,) = (each for each in psutil.Process().children() if "wheelset_observer" in " ".join(each.cmdline()))
            node.kill()
            watcher.spin(0.5)
            watcher.heard["/diagnostics"].clear()
            assert_onboard_is_up(watcher, "EMU motor car")
