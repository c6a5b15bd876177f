"""Many recordings to one map of low adhesion: `job` goes through `replaying`, `store`, `mapping` and `outputs`."""
