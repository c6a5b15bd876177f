# A cart surveys 2.4 km at 10 mph, stops and rolls back once, is turned round, and returns part of the way.
version: 1
kind: survey
seed: 1
track:
  - {length_m: 250}
  - {length_m: 350, radius_m: 450}
  - {length_m: 450}
  - {length_m: 300, radius_m: -280}
  - {length_m: 450}
  - {length_m: 400, radius_m: 700}
  - {length_m: 200}
applicators:
  - {at_m: 200, decay_m: 130}
  - {at_m: 1020, working: false}
  - {at_m: 1780, decay_m: 110}
drive:
  - {to_m: 700, speed_m_s: 4.4, wait_s: 10}
  - {to_m: 670, speed_m_s: 1.5, wait_s: 3}
  - {to_m: 2400, speed_m_s: 4.4, wait_s: 30, turn: true}
  - {to_m: 1600, speed_m_s: 4.4}
