import signal
import subprocess
import sys
import time

import pytest


@pytest.mark.parametrize(("inherited", "left"), [("SIG_DFL", []), ("SIG_IGN", ["result.csv"])])
def test_a_hang_up_leaves_no_scratch_folder_and_under_nohup_is_ignored(tmp_path, inherited, left):
    rows = "".join(f"{step / 100},24,15,0\n" for step in range(60_000))
    (tmp_path / "log.csv").write_text("time_s,wheel_speed_rad_s,vehicle_speed_m_s,axle_torque_nm\n" + rows)
    (out := tmp_path / "out").mkdir()
    code = f"from signal import *; signal(SIGHUP, {inherited}); from railsense.cli.main import main; main()"
    command = [sys.executable, "-c", code, "adhesion", "estimate", "log.csv", "-o", "out/result.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not any(out.glob(".*/result.csv")):
            time.sleep(0.02)
        process.send_signal(signal.SIGHUP)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert ([path.name for path in out.iterdir()], process.returncode == 0) == (left, bool(left))
