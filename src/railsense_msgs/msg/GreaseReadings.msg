std_msgs/Header header
float64 period_s
int64[] tach_pulses
float64[] left_intensity_v
float64[] left_standoff_m
float64[] right_intensity_v
float64[] right_standoff_m
