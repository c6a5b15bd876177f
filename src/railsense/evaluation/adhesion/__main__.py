import typer

from railsense.evaluation.adhesion.scores import main

if __name__ == "__main__":
    typer.run(main)
