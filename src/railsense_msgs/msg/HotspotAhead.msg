std_msgs/Header header
float64 distance_m
float64 time_s
float64 mu_max
bool warning
