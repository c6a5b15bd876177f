"""The `railsense` command. Commands import their work when called, so that `--help` is quick."""
