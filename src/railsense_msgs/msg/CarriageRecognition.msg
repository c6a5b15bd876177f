std_msgs/Header header
uint32 position
string type
string view
float64 score
