"""Whether this computer can run the commands, and the live nodes."""

import os
import platform
import shutil
from collections.abc import Iterator
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

from packaging.requirements import Requirement

from railsense.core.errors import InputError
from railsense.core.files import package_path
from railsense.operation import discovery
from railsense.operation.doctor.check import Check

OPENCV_WHEELS = ("opencv-python-headless", "opencv-python", "opencv-contrib-python-headless", "opencv-contrib-python")
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
FRAME_BYTES = 1920 * 1080 * 3
PARTICIPANTS = 10  # the onboard nodes and the drivers, each with a shared-memory segment
_ACTIVATE = "run `make setup` once in the clone, then `source activate.sh`"


def _version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def check_packages() -> Iterator[Check]:
    yield Check("ok", f"railsense {_version('railsense')}, Python {platform.python_version()}, {platform.machine()}")
    faults = []
    opencv = [name for name in OPENCV_WHEELS if _version(name)]
    for needed in map(Requirement, metadata.requires("railsense") or ()):
        if needed.marker and not needed.marker.evaluate({"extra": ""}):
            continue
        version = _version(opencv[0] if opencv and needed.name in OPENCV_WHEELS else needed.name)
        version = version or _version(f"{needed.name}-gpu")
        if not version or not needed.specifier.contains(version, prereleases=True):
            text = f"{needed.name} {version} is too old" if version else f"{needed.name} is not installed"
            faults.append(Check("error", text, f"pip install '{needed.name}{needed.specifier}'"))
    if len(opencv) > 1:
        cure = f"pip uninstall them all, then pip install {OPENCV_WHEELS[0]}"
        faults.append(Check("warning", f"{' and '.join(opencv)} overwrite each other's files", cure))
    if not (any(package_path("msg").glob("*.msg")) and package_path("config", "vehicles").is_dir()):
        cure = "clone with symbolic links (git config core.symlinks true), and install again"
        faults.append(Check("error", "the package lacks its message definitions or its config folder", cure))
    yield from faults or [Check("ok", f"every dependency is there; NumPy {_version('numpy')}")]


def check_ros() -> Iterator[Check]:
    if not find_spec("rclpy"):
        yield Check("warning", "no ROS 2 in this shell: the commands work, the live nodes do not", _ACTIVATE)
        return
    yield _messages()
    yield from _dds_profile()
    yield _discovery()


def _discovery() -> Check:
    try:
        ours = discovery.discovery_range()
    except InputError as error:
        return Check("error", str(error), f"unset {discovery.VARIABLE} to stay on this computer")
    theirs = "ROS_AUTOMATIC_DISCOVERY_RANGE"  # which drivers started from this shell follow
    for variable, reach in ((discovery.VARIABLE, ours), (theirs, os.environ.get(theirs, "SUBNET"))):
        if reach not in discovery.CLOSED:
            text = (
                f"ROS 2 discovery reaches the network ({reach}): anyone on it can read the topics and feed the inputs"
            )
            return Check("warning", text, f"unless that is meant, export {variable}=LOCALHOST")
    return Check("ok", "ROS 2 discovery stays on this computer")


def _messages() -> Check:
    from railsense.messages.codec import typestore

    prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    built = next((path for prefix in prefixes if (path := Path(prefix, "share/railsense_msgs/msg")).is_dir()), None)
    if not built:
        return Check("warning", "railsense_msgs is not in this shell: the live nodes cannot start", _ACTIVATE)
    # rosidl leaves each message's type hash in a .json beside it.
    stale = [
        name
        for name in sorted(path.stem for path in package_path("msg").glob("*.msg"))
        if not (path := built / f"{name}.json").is_file()
        or typestore().hash_rihs01(f"railsense_msgs/msg/{name}") not in path.read_text(encoding="utf-8")
    ]
    if stale:
        text = f"railsense_msgs was built from other definitions of {', '.join(stale)}: live nodes will not hear them"
        return Check("warning", text, "run `make setup` again")
    return Check("ok", "rclpy is there, and railsense_msgs is built from these definitions")


def _dds_profile() -> Iterator[Check]:
    middleware = os.environ.get("RMW_IMPLEMENTATION", "rmw_fastrtps_cpp")
    if "fastrtps" not in middleware:
        text = f"the DDS profile is for Fast DDS, and {middleware} ignores it: large frames may be lost"
        yield Check("warning", text, "unset RMW_IMPLEMENTATION, or raise that middleware's buffer sizes")
        return
    cure = f"export {PROFILE_VARIABLES[0]}={package_path('config', 'fastdds.xml').resolve()}, for the camera driver too"
    name = next(filter(None, map(os.environ.get, PROFILE_VARIABLES)), None)
    try:
        sizes = [int(size.text or 0) for size in ElementTree.parse(name).iterfind(".//{*}segment_size")] if name else []
    except (OSError, ValueError, ElementTree.ParseError) as error:
        yield Check("warning", f"the DDS profile {name} cannot be read: {error}", cure)
        return
    if max(sizes, default=0) < FRAME_BYTES:
        yield Check("warning", "no DDS profile with room for a 1080p frame: such frames will be lost", cure)
        return
    yield Check("ok", f"DDS profile {name}")
    if Path("/dev/shm").is_dir() and (free := shutil.disk_usage("/dev/shm").free) < PARTICIPANTS * max(sizes):
        text = f"/dev/shm has {free / 1e6:,.0f} MB free, and each process of the stack takes {max(sizes) / 1e6:.0f}"
        yield Check("warning", text, "run `fastdds shm clean`; give a container --shm-size=1g")
