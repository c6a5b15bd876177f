# Adhesion at one axle, as rail force over static axle load. What a method cannot give is NaN.
float64 mu                # in use; signed
float64 creep_m_s
bool valid                # whether mu_max rests on evidence from the wheel
string reason             # what the answer rests on, or why there is none
float64 mu_max
float64 mu_max_low        # rests on the wheels alone; wrong at most 5 % of the time
float64 mu_max_high
float64 peak_creep_m_s    # the slip velocity at mu_max
float64 utilisation       # |mu| over mu_max
float64 max_effort_n      # the tractive or braking force that mu_max_low supports
string surface            # what the camera said of the rail now under this axle
bool sampled              # the input held a value for this axle
