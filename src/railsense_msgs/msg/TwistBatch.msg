std_msgs/Header header
float64 period_s
float64[] twist_rad
float64 speed_m_s
float64 torque_nm
