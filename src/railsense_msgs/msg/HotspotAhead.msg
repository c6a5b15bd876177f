# The next known low-adhesion hotspot on the way. Two a second, while the fusion node has a fleet's map.
std_msgs/Header header
float64 distance_m   # from the leading axle to its start; 0 while an axle is on it; NaN when none is known ahead
float64 time_s       # to go at the present speed; infinite at a standstill
float64 mu_max       # what the fleet measured there
bool warning         # it is within fleet.warning_m or fleet.warning_s
uint32 hotspot       # its number in hotspots.csv; 0 when none is known ahead, which does not mean that the rail is good
float64 length_m
float64 latitude     # of its middle
float64 longitude
uint32 runs          # that gave evidence there
