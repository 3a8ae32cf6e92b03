"""`jevctl jev`: decision models. torch is imported only once the input has been checked."""

import gc

import click

from jevctl.cli.jev.data import import_logs, split, view
from jevctl.cli.jev.measuring import evaluate, predict, score
from jevctl.cli.jev.running import collect, compare
from jevctl.cli.jev.serving import proxy, serve
from jevctl.cli.jev.training import calibrate, improve, train

_COMMANDS = [
    import_logs,
    collect,
    split,
    view,
    train,
    improve,
    calibrate,
    predict,
    score,
    evaluate,
    compare,
    serve,
    proxy,
]


@click.group(commands=_COMMANDS)
def jev_command() -> None:
    """Record an agent, train a decision model, find out whether it may take over, and serve it."""
    # torch and a file of decisions are each a great many objects that last, which the collector need not keep visiting.
    gc.set_threshold(20_000)
    click.get_current_context().call_on_close(gc.freeze)
