"""The command line. Each command imports what it needs when it runs, so help is quick."""

import atexit
import gc
import io
import logging
import sys

import typer

from nestner.cli.audit import audit
from nestner.cli.check import check
from nestner.cli.convert import convert
from nestner.cli.distill import distill
from nestner.cli.download import download
from nestner.cli.evaluate import evaluate
from nestner.cli.experiment import experiment
from nestner.cli.explain import explain
from nestner.cli.export import export
from nestner.cli.gazetteer import gazetteer
from nestner.cli.graph import graph
from nestner.cli.serve import serve
from nestner.cli.suggest import suggest
from nestner.cli.tag import tag
from nestner.cli.teach import teach
from nestner.cli.train import train
from nestner.errors import NestnerError
from nestner.terminal import printable, show_log

app = typer.Typer(
    help="Find named entities, nested ones included.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(train, tag, evaluate, export, serve, convert, check, download),
    *(explain, audit, suggest, teach, distill, experiment, graph, gazetteer),
):
    app.command()(command)


def main() -> None:
    atexit.register(gc.freeze)  # Collecting every module's objects would only delay the exit.
    show_log(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every terminal can show every character.
    try:
        app(prog_name="nestner")
    except NestnerError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(1)
