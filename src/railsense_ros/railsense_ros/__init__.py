"""The ROS 2 nodes. They are wiring: the logic is in the railsense package."""
