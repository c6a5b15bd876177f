# Three wagons pass the line-scan camera. The second is of a type that no library has.
kind: wayside
seed: 15
seconds: 6
wagons: 3
types: 3
strangers: [2]
height_px: 160
noise: 0
