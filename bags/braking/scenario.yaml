# Axles alone, on Polach's curves: electric braking to the peak of a wet rail, then the friction brake.
seed: 12
seconds: 11
speed_m_s: 20
curves: polach
route: [{length_m: 1, surface: wet}]
driver:
  - {seconds: 2}
  - {seconds: 8, action: brake, share_of_peak: 1.3}
  - {seconds: 1, friction_brake: 0.05}
camera: {rate_hz: 0}
sensors: {axle_rate_hz: 50, speed_rate_hz: 20}
