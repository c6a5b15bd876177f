"""Make the library of the demo's wagons again, as is needed after the shipped detector has changed."""

import shutil

from railsense.carriage.library import DEMO_LIBRARY
from railsense.sim.carriage.dataset import write_demo_library

shutil.rmtree(DEMO_LIBRARY, ignore_errors=True)
write_demo_library(DEMO_LIBRARY)
