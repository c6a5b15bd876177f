"""Trials of the running stack, which play the vehicle's drivers against it: the soak run and the live benchmarks."""
