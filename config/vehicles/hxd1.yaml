# One section of an HXD1: the defaults. docs/parameters.md lists every parameter.
version: 1
vehicle:
  name: HXD1
  axle_load_kg: 23000
  wheel_radius_m: 0.625
  axle_inertia_kg_m2: 872
  axle_positions_m: [0, 2.8, 8.9, 11.7]
