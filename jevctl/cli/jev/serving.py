"""`jevctl jev serve` and `jevctl jev proxy`."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from socket import socket
from typing import TYPE_CHECKING

import click

from jevctl.cli.jev.shared import base_option, judge_option, model_option, open_guard, rules_option
from jevctl.cli.options import PATH
from jevctl.cli.terminal import tell
from jevctl.errors import UsageError
from jevctl.jev import runtime
from jevctl.jev.serving.log import Log

if TYPE_CHECKING:
    from starlette.types import ASGIApp

_host_option = click.option(
    "--host", default="127.0.0.1", show_default=True, help="Beyond loopback it needs a token in JEVCTL_SERVE_TOKEN."
)
_port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, metavar="N", help="0 takes a free one."
)
_max_bytes_option = partial(
    click.option, "--max-bytes", type=click.IntRange(min=1), metavar="N", help="The largest request."
)


@click.command()
@model_option
@base_option
@_host_option
@_port_option
@click.option("--log", type=PATH, help="A file to add each question and its answer to.")
@_max_bytes_option(show_default="1 MiB")
@rules_option
@judge_option
def serve(
    model: str | None,
    base: str | None,
    host: str,
    port: int,
    log: Path | None,
    max_bytes: int | None,
    rules: Path | None,
    judge: str | None,
) -> None:
    """Answer System One's questions with a decision model, and say when to defer."""
    guard = open_guard(rules, judge)
    listener, token = _listen(host, port)

    from jevctl.jev.serving.systemone import MAX_BYTES, systemone_app

    opened = Log(log) if log else None
    decider = runtime.load_decider(model, base)
    if not decider.points:
        tell("this model has no thresholds, so every answer defers; `jevctl jev calibrate` sets them")
    _run(systemone_app(decider, guard=guard, log=opened, token=token, max_bytes=max_bytes or MAX_BYTES), listener, "")


@click.command()
@click.option("--strong", metavar="SPEC", required=True, help="The model that the agent uses now, like openai:MODEL.")
@click.option("--fast", metavar="SPEC", help="A cheaper model for routine steps.")
@click.option("--model", metavar="NAME_OR_FOLDER", help="The decision model. Without one, nothing is routed.")
@base_option
@_host_option
@_port_option
@click.option("--shadow", is_flag=True, help="Always answer with the strong model, and note what would have been.")
@click.option("--log", type=PATH, help="A file to add each request and its reply to, for `jev import`.")
@click.option("--route-labels", type=PATH, help="In shadow, also ask the fast model, and add a decision to this file.")
@_max_bytes_option(show_default="32 MiB")
@rules_option
@judge_option
def proxy(
    strong: str,
    fast: str | None,
    model: str | None,
    base: str | None,
    host: str,
    port: int,
    shadow: bool,
    log: Path | None,
    route_labels: Path | None,
    max_bytes: int | None,
    rules: Path | None,
    judge: str | None,
) -> None:
    """Record an agent that speaks OpenAI's API, and send its routine steps to a cheaper model."""
    if not model and (base or (fast and not route_labels)):
        raise UsageError(f"{'--base' if base else '--fast'} does nothing without a decision model", "Add --model DIR.")
    if log and route_labels and log.resolve() == route_labels.resolve():
        raise UsageError("--log and --route-labels name the same file", "Give each a file of its own.")
    guard = open_guard(rules, judge)
    listener, token = _listen(host, port)

    from jevctl.jev.serving.proxy import MAX_BYTES, proxy_app

    decider = runtime.load_decider(model, base) if model else None
    if decider and not decider.points & {"route", "tool"}:
        tell("this model has no threshold for route or tool, so every step goes to the strong model")
    app = proxy_app(
        decider,
        strong=strong,
        fast=fast,
        shadow=shadow,
        guard=guard,
        log=Log(log) if log else None,
        route_labels=Log(route_labels) if route_labels else None,
        token=token,
        max_bytes=max_bytes or MAX_BYTES,
    )
    _run(app, listener, "/v1")


def _listen(host: str, port: int) -> tuple[socket, str | None]:
    """Before a model is loaded, which takes a while."""
    runtime.require_extra("starlette", "uvicorn", "openai", "jsonschema")

    from jevctl.jev.serving.listening import listen, read_token

    token = read_token()
    return listen(host, port, token), token


def _run(app: "ASGIApp", listener: socket, path: str) -> None:
    from jevctl.jev.serving.listening import server_for, url_of

    tell(f"listening on {url_of(listener)}{path}")
    with suppress(KeyboardInterrupt):  # uvicorn raises it again once it has finished its requests
        server_for(app).run([listener])
