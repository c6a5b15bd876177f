import typer

from railsense.evaluation.carriage.scores import main

if __name__ == "__main__":
    typer.run(main)
