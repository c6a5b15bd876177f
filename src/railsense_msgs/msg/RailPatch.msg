# The rail head, cut from one camera frame and rectified. The header is the frame's.
std_msgs/Header header
sensor_msgs/Image image   # bgr8, the rail running top to bottom; empty when there is a reason
string reason             # why there is no patch
float64 head_width_px     # in the camera's own picture
