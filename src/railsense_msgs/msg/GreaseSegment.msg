# Flange grease on a few metres of track. Left and right are by increasing chainage.
std_msgs/Header header  # when the cart left the segment
float64 start_m  # chainage; always below end_m
float64 end_m
int8 left_index  # 0 dry, 1 under 85 um, 2 up to 385 um, 3 thicker; -1 unknown
int8 right_index
int8 left_present  # 1 grease, 0 none, -1 unknown; needs no calibration
int8 right_present
float64 left_thickness_um  # NaN: unknown
float64 right_thickness_um
bool left_at_least  # the signal is saturated: index and thickness are lower bounds
bool right_at_least
float64 left_confidence  # that the index is right
float64 right_confidence
float64 left_intensity_v  # the mean reading
float64 right_intensity_v
string left_reason  # why there is no index
string right_reason
float64 latitude  # of the last GNSS fix; NaN without a recent one
float64 longitude
