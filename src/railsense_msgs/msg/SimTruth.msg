# What the simulator knows and no estimator may see. Arrays have one entry an axle.
std_msgs/Header header
float64 distance_m
float64 speed_m_s
float64[] mu
float64[] mu_max          # peak rail force over static axle load, without sand
string[] surface
