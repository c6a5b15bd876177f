import tempfile
import unittest

import pytest

from launching import describe
from live import assert_demo_is_estimated, watch
from railsense.cli.main import run

FOLDER = tempfile.TemporaryDirectory()


@pytest.mark.launch_test
def generate_test_description():
    bag = f"{FOLDER.name}/bag"
    run(["sim", "demo", "--seconds", "20", "-o", bag])
    return describe("replay", namespace="launched_replay", bag=bag)


class TestRunning(unittest.TestCase):
    def test_the_chain(self):
        with watch("/launched_replay") as watcher:
            assert_demo_is_estimated(watcher)
