# Sent when the event starts. The stamp is that of the axle sample that showed it.
std_msgs/Header header
string kind               # slip, slide or low_adhesion
uint32 axle
float64 distance_m        # where that axle was
float64 latitude          # NaN without a recent fix
float64 longitude
float64 speed_m_s
float64 mu_before         # the adhesion in use just before
float64 mu                # the adhesion in use now
string surface            # what the camera said of that place
