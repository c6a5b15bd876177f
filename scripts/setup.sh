#!/usr/bin/env bash
# Makes .venv and builds the workspace: over the sourced ROS 2 if there is one, else over ROS 2 from PyPI.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}

stop() {
  echo "railsense: $*" >&2
  exit 2
}

missing=()
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null ||
  stop "Python 3.11 or later is needed; name one with: make PYTHON=python3.12"
if [ -z "${ROS_DISTRO:-}" ] && [ "$(uname -sm)" != "Linux x86_64" ]; then
  stop "the ROS 2 wheels are for x86-64 Linux, not $(uname -sm). Source an installed ROS 2 first," \
    "or run 'pip install .' for everything but the live nodes"
fi
command -v "${CXX:-c++}" >/dev/null || missing+=(g++)
command -v cmake >/dev/null || missing+=(cmake)
"$python" -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
[ -f "$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" ] || missing+=(python3-dev)
[ ${#missing[@]} -eq 0 ] ||
  stop "building the messages needs a C++ compiler, CMake and Python's headers: apt install ${missing[*]}"

echo "Installing into .venv"
if [ -n "${ROS_DISTRO:-}" ]; then
  # ROS 2's compiled message modules hold us to the major version of NumPy that they were built with.
  numpy=$("$python" -c 'import numpy; print(numpy.__version__.split(".")[0])')
  [ -d .venv ] || "$python" -m venv --system-site-packages .venv
  .venv/bin/python -m pip install --quiet --editable . "numpy==$numpy.*" colcon-common-extensions
else
  [ -d .venv ] || "$python" -m venv .venv
  .venv/bin/python -m pip install --quiet --editable . --requirement scripts/ros-wheels.txt
  # These files name an include folder on the machine that built the wheels, which stops CMake.
  sed -i -E 's|INTERFACE_INCLUDE_DIRECTORIES "[^"]*/opt/python/[^"]*"|INTERFACE_INCLUDE_DIRECTORIES ""|' \
    .venv/share/*/cmake/export_*__rosidl_generator_pyExport.cmake
  export AMENT_PREFIX_PATH=$PWD/.venv CMAKE_PREFIX_PATH=$PWD/.venv
fi

echo "Building the workspace"
PATH=$PWD/.venv/bin:$PATH VIRTUAL_ENV=$PWD/.venv .venv/bin/python -m colcon build --base-paths src --symlink-install
