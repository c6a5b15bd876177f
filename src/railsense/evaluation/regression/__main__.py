import typer

from railsense.evaluation.regression.bags import main

if __name__ == "__main__":
    typer.run(main)
