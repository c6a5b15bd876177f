std_msgs/Header header
string label
float64 confidence
string reason
