# The most slippery rail between the leading axle and the camera's view. One for each surface/condition.
std_msgs/Header header
string label              # unknown when the camera has seen nothing ahead, as in reverse
float64 distance_m        # to go; NaN when unknown
float64 time_s            # to go at the present speed; infinite at a standstill
bool warning              # it is more slippery than the rail under the leading axle
