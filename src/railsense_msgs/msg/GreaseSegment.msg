std_msgs/Header header
float64 start_m
float64 end_m
int8 left_index
int8 right_index
