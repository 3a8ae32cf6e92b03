"""`jevctl jev`: decision models. torch is imported only once the input has been checked."""

import click

from jevctl.cli.jev.data import import_logs, split, view
from jevctl.cli.jev.measuring import evaluate, predict, score
from jevctl.cli.jev.serving import proxy, serve
from jevctl.cli.jev.training import train


@click.group(commands=[import_logs, split, view, train, predict, score, evaluate, serve, proxy])
def jev_command() -> None:
    """Import decisions, and train and evaluate decision models."""
