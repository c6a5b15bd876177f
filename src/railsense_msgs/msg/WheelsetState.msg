# What the observer makes of one axles message. The header's stamp is that message's.
std_msgs/Header header
AxleState[] axles         # in the order of the input
float64 distance_m        # signed, of the first axle, since the start
float64 speed_m_s
string speed_source       # ground, gnss or axles
bool friction_brake
bool sanding
float64 latitude          # NaN without a recent fix
float64 longitude
