import typer

from railsense.evaluation.grease.scores import main

if __name__ == "__main__":
    typer.run(main)
