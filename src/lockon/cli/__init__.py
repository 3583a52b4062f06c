"""The `lockon` command. Each subcommand imports its work when it runs, so that `--help` is instant."""

import atexit
import gc
import os
import signal
import sys
from typing import Annotated, NoReturn

import typer

from lockon.cli.batch import batch
from lockon.cli.camera import camera
from lockon.cli.demo import demo
from lockon.cli.eval import evaluate
from lockon.cli.export import export
from lockon.cli.localize import localize
from lockon.cli.models import models
from lockon.cli.reframe import reframe
from lockon.cli.report import say, show_log
from lockon.cli.serve import serve
from lockon.cli.stopping import handling_endings
from lockon.cli.template import template
from lockon.cli.track import track
from lockon.errors import LockonError, UsageError

_PASSES_BETWEEN_FULL_COLLECTIONS = 100  # more than loading every library takes

# Help is plain text: loading Rich would take longer than all the rest.
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (demo, track, reframe, export, localize, batch, serve, camera, models):
    app.command(short_help=command.__doc__)(command)  # in full, where Typer would cut it short
app.command("eval")(evaluate)
app.add_typer(template, name="template", short_help=template.info.help)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"lockon {version('lockon')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Follow someone with the camera; lockon works out who you mean, locks on and stays on."""


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0 on success, 2 for a wrong call and 1 for any other failure."""
    show_log()
    _spare_the_collector()
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        with handling_endings(signal.default_int_handler):
            status = app(arguments or ["--help"], prog_name="lockon", standalone_mode=False)
        sys.stdout.flush()
        sys.exit(status or 0)
    except BrokenPipeError:
        _settle_output()
        sys.exit(1)
    except typer.TyperException as error:
        _fail(_without_passwords(error.format_message(), arguments), error.exit_code)
    except LockonError as error:
        _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        _fail(str(error), 1)


def _spare_the_collector() -> None:
    """Searching the libraries' objects for garbage, as they load and again at exit, takes a third of a short run."""
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, _PASSES_BETWEEN_FULL_COLLECTIONS)
    atexit.register(gc.freeze)


def _without_passwords(message: str, arguments: list[str]) -> str:
    """A misplaced address is quoted back to the caller, login and all."""
    from lockon.media.addresses import safe_name

    for argument in arguments:
        if "://" in argument:
            address = argument.partition("=")[2] if argument.startswith("--") else argument
            message = message.replace(address, safe_name(address)).replace(repr(address)[1:-1], safe_name(address))
    return message


def _settle_output() -> None:
    """Drops what standard output cannot take, or Python would try again at exit and print a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str, status: int) -> NoReturn:
    _settle_output()
    say(f"lockon: {message}")
    sys.exit(status)
