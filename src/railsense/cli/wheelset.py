"""`railsense wheelset`."""

from railsense.cli.common import new_app

app = new_app()
