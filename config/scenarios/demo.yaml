# A freight train at 54 km/h meets rain, oil, snow and leaves. docs/simulator.md describes the format.
version: 1
seed: 1
seconds: 48
speed_m_s: 15
curves: paper
perturbation: 0.05
variation: 0.015
wheel_wear: 0.01
also: [wheelset, grease, carriage]
route:
  - {length_m: 230, surface: dry, gradient: 0.002}
  - {length_m: 150, surface: wet, gradient: 0.004}
  - {length_m: 130, surface: oil, gradient: 0.004}
  - {length_m: 60, surface: leaves}
  - {length_m: 300, surface: snow, gradient: -0.003}
driver:
  - {seconds: 2, action: coast}
  - {seconds: 36, action: traction, notch: 0.7}
  - {seconds: 2, action: coast}
  - {seconds: 8, action: brake, notch: 0.7}
