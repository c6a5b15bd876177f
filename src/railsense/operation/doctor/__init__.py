"""The checks of `railsense doctor`: the installation, a config and a recording."""
