import typer

from railsense.evaluation.fleet.scores import main

if __name__ == "__main__":
    typer.run(main)
