"""What keeps the live stack observable, without ROS: input health, event clips and the scene for a viewer."""
