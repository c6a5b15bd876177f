# One driven axle. Forces and speeds are positive towards the front of the vehicle.
float64 mu                # rail force over static axle load
float64 creep_m_s         # wheel rim speed less ground speed, filtered like mu
float64 creep_sigma_m_s   # how far the zero of creep_m_s may be off
float64 wheel_radius_m
string fault              # why these values must not be used; empty when they are sound
bool sampled              # the input held a value for this axle
