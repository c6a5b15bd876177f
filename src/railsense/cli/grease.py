"""`railsense grease`."""

from railsense.cli.common import new_app

app = new_app()
