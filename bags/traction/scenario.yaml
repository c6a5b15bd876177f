# Four axles and the camera: hard traction from dry rail on to oil.
seed: 11
seconds: 10
speed_m_s: 15
wheel_wear: 0.01
route: [{length_m: 90, surface: dry}, {length_m: 1, surface: oil}]
driver: [{seconds: 2}, {seconds: 8, action: traction, share_of_peak: 0.8}]
camera: {rate_hz: 4, width: 480, height: 270}
sensors: {axle_rate_hz: 50, speed_rate_hz: 50}
