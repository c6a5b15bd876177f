# Evenly spaced readings of the two fluorescence units. All arrays have one length. Left and right are the cart's.
std_msgs/Header header  # the time of the last reading
float64 period_s  # between readings
int64[] tach_pulses  # cumulative: up while the cart goes forward, down while it goes back; may wrap
float64[] left_intensity_v  # NaN or exactly 0: no reading
float64[] left_standoff_m  # from the unit to the rail
float64[] right_intensity_v
float64[] right_standoff_m
string sensor  # free text; only the simulator's name selects the shipped calibration
