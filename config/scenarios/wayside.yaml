# Eight wagons, one of a type that no library has, pass a line-scan camera. docs/carriage.md describes the format.
kind: wayside
version: 1
seed: 1
seconds: 15
wagons: 8
types: 4
strangers: [5]
height_px: 256
speed_m_s: 15
unevenness: 0.2
