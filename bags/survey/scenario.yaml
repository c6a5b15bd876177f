# A cart passes one applicator, from bare rail to bare rail.
kind: survey
seed: 14
track: [{length_m: 100}, {length_m: 120, radius_m: 400}]
applicators: [{at_m: 100, decay_m: 22}]
drive: [{to_m: 220, speed_m_s: 8}]
