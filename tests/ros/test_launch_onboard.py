import unittest

import pytest

from launching import describe
from live import assert_onboard_is_up, watch


@pytest.mark.launch_test
def generate_test_description():
    return describe("onboard", namespace="launched_onboard", config="emu")


class TestRunning(unittest.TestCase):
    def test_the_chain(self):
        with watch("/launched_onboard") as watcher:
            assert_onboard_is_up(watcher, "EMU motor car")
