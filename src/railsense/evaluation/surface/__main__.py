import typer

from railsense.evaluation.surface.scores import main

if __name__ == "__main__":
    typer.run(main)
