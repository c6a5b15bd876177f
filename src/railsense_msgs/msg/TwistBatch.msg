# Evenly spaced readings of one axle's twist. The header's stamp is that of the last one.
std_msgs/Header header
float64 period_s          # between readings; 0.011 or less
float64[] twist_rad       # the driven wheel's angle less the other wheel's
float64 speed_m_s         # mean over the batch; NaN if not measured
float64 torque_nm         # delivered to the axle, mean over the batch; NaN if not measured
