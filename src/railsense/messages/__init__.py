"""Samples to and from serialised ROS messages, for live nodes and bags alike."""
