"""Entry point: gathers the subcommands and turns every expected failure into one line."""

import logging
import signal
from importlib import import_module

import click

from vlmm_ros.errors import InputError
from vlmm_ros.threads import use_one_thread

# Each is a module here with a click command of the same name. They import numpy and the rest only once they run.
COMMANDS = ("track", "train", "classify", "teach", "evaluate", "calibrate", "inspect", "simulate", "experiments")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"vlmm_ros.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (InputError, click.UsageError) as error:
            text = error.format_message() if isinstance(error, click.UsageError) else str(error)
            raise click.ClickException(" ".join(text.split())) from error
        except ModuleNotFoundError as error:  # rosdep does not install all that the offline tools use
            library = str(error.name).partition(".")[0]
            raise click.ClickException(f"this needs the Python package {library}, which is not installed") from error
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            raise click.ClickException(
                f"{error.filename}: {error.strerror}" if error.filename else str(error)
            ) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
def vlmm() -> None:
    """Track hands, forecast their motion and recognise gestures, with no ROS needed."""


def main() -> None:
    use_one_thread()
    logging.basicConfig(format="Warning: %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch files are removed, as on Ctrl-C
    vlmm(prog_name="vlmm")
