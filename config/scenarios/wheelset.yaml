# One wheelset at 72 km/h: gentle on dry rail, then at the limit on each class. docs/wheelset.md describes the format.
kind: wheelset
version: 1
seed: 1
seconds: 120
speed_m_s: 20
route:
  - {length_m: 80, adhesion: C1, torque_nm: 3000}
  - {length_m: 160, adhesion: C1, torque_nm: 45000}
  - {length_m: 160, adhesion: C2, torque_nm: 45000}
  - {length_m: 160, adhesion: C3, torque_nm: 45000}
  - {length_m: 160, adhesion: C4, torque_nm: 45000}
  - {length_m: 160, adhesion: C5, torque_nm: 45000}
  - {length_m: 160, adhesion: C6, torque_nm: 45000}
  - {length_m: 160, adhesion: C7, torque_nm: 45000}
