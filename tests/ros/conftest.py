import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).resolve().parents[2] / "install/railsense_ros/lib/railsense_ros"


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))


@pytest.fixture
def start():
    """Start an installed program, as a launch file or a user would."""
    with ExitStack() as stack:

        def program(name, *arguments, **environment):
            command = [shutil.which(name) or PROGRAMS / name, *map(str, arguments)]
            process = subprocess.Popen(command, env=os.environ | environment, stdout=-1, stderr=-1, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield program
