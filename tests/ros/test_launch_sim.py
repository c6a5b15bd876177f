import unittest

import pytest

from launching import describe
from live import assert_demo_is_estimated, watch


@pytest.mark.launch_test
def generate_test_description():
    return describe("sim", namespace="launched_sim", use_sim_time="true")


class TestRunning(unittest.TestCase):
    def test_the_chain(self):
        with watch("/launched_sim") as watcher:
            assert_demo_is_estimated(watcher)
