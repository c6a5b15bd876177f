# The adhesion class of 0.63 s of axle twist. The header's stamp is the end of that window.
std_msgs/Header header
string label              # C1 (dry) to C7 (extremely low), or unknown
float64 confidence        # probability of the likeliest class; 0 if the window could not be judged
string reason             # why the label is unknown
float64 mu_max_low        # the peak adhesion that the class stands for; NaN if unknown
float64 mu_max_high
bool alarm                # the last 6.3 s point to C6 or C7
bool disagrees            # the band lies wholly outside that of adhesion/estimate
