# One for each axles message, with its stamp; also four a second, not valid, while the axles are silent.
std_msgs/Header header

# The leading axle, as in AxleAdhesion.
float64 mu_max
float64 mu_max_low
float64 mu_max_high
bool valid
string reason
float64 mu
float64 creep_m_s

AxleAdhesion[] axles            # in the order of the input; empty while the axles are silent
uint32 leading_axle             # the first, or the last when reversing
float64 distance_m
float64 speed_m_s
float64 max_tractive_effort_n   # all axles: what their lower bounds support, within the vehicle's own limits
float64 max_braking_effort_n
