"""Maximum adhesion: `observer` feeds `evidence`, and `fusion` has `bayes` or `fuzzy` judge that with the camera."""
