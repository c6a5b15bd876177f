"""ROS 2 bags (MCAP and SQLite), read and written without ROS."""

from railsense.recordings.bags.reader import BagReader
from railsense.recordings.bags.writer import BagWriter, refuse_existing, write_samples

__all__ = ["BagReader", "BagWriter", "refuse_existing", "write_samples"]
