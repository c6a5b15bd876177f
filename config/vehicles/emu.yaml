# A motor car of an electric multiple unit. The figures are typical of the kind, not those of one class.
version: 1
vehicle:
  name: EMU motor car
  axle_load_kg: 14000
  wheel_radius_m: 0.43
  axle_inertia_kg_m2: 190
  gear_ratio: 5.2
  axle_positions_m: [0, 2.5, 17.5, 20]
  max_effort_n: 24000
  max_brake_effort_n: 22000
  max_power_w: 300000
  train_mass_per_axle_kg: 28000
observer:
  speed_latency_s: 0.05
