import typer

from railsense.evaluation.wheelset.scores import main

if __name__ == "__main__":
    typer.run(main)
