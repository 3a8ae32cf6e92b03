"""`jevctl jev`: decision models."""

import typer

app = typer.Typer(help="Import decisions, and train and evaluate decision models.", no_args_is_help=True)
