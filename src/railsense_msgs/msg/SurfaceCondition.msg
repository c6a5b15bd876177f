# The state of the rail head in one camera frame. The header is the frame's.
std_msgs/Header header
string label              # dry, wet, oil, snow, leaves, unknown, or a class of the user's own model
float64 confidence        # 0 to 1
string reason             # why the label is unknown
string[] classes
float64[] probabilities   # one a class
float64[] likelihoods     # one a class: how often the model gave this label on that class, when tested
float64[] class_mu_max    # one a class, where the model carries measured adhesion
bool simulated            # the model was trained and tested on rendered frames only
