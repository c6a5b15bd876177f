"""`railsense surface`: the state of the rail head, from pictures."""

import typer

app = typer.Typer(help="Tell the state of the rail head from pictures and video.")
