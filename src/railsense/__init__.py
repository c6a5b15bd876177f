"""Rail grip from a locomotive's camera and axle signals. Plain Python: nothing here imports ROS."""
