# Conditions under which motor torque says nothing about the rail. Each holds until the next message.
std_msgs/Header header
bool friction_brake
bool sanding
