# No vehicle is described, as with no --config. A launch file cannot pass an empty name.
version: 1
