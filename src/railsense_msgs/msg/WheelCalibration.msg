# The wheel radii that a live run started from. It is recorded, so that a replay starts from the same.
std_msgs/Header header
float64[] wheel_radius_m  # one an axle; NaN where none was learnt
