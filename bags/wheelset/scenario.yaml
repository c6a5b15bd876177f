# Axle twist at the limit of good, middling and poor rail.
kind: wheelset
seed: 13
seconds: 12
speed_m_s: 20
route:
  - {length_m: 80, adhesion: C1, torque_nm: 45000}
  - {length_m: 80, adhesion: C4, torque_nm: 45000}
  - {length_m: 80, adhesion: C7, torque_nm: 45000}
