"""`vlmm inspect`."""

from pathlib import Path

import click

from vlmm_ros.cli import options
from vlmm_ros.errors import InputError

PICTURES = (".png", ".svg", ".pdf")
MOST_DRAWN = 8


@click.command()
@click.argument("path", type=options.PATH)
@click.option("-o", "--output", type=options.FILE, help="Draw a model's suffix trees and automata: .png, .svg or .pdf.")
@click.option(
    "--only", multiple=True, metavar="NAME", help=f"Draw this one. Otherwise the first {MOST_DRAWN} are drawn."
)
def inspect(path: Path, output: Path | None, only: tuple[str, ...]) -> None:
    """Say what a model or a bag holds."""
    from vlmm_ros.recordings.bags import describe_bag, is_bag

    if output and output.suffix.lower() not in PICTURES:
        raise InputError(f"{output}: a picture's name must end in {', '.join(PICTURES)}")
    if not path.exists():
        raise InputError(f"{path}: no such model or bag")
    if not is_bag(path):
        _inspect_model(path, output, only)
    elif output:
        raise InputError(f"{path} is a bag, and only a model can be drawn")
    else:
        click.echo("\n".join(describe_bag(path)))


def _inspect_model(path: Path, output: Path | None, only: tuple[str, ...]) -> None:
    from vlmm_ros.gestures.model import Model

    model = Model.load(path)
    click.echo("\n".join(model.describe()))
    if not output:
        return
    from vlmm_ros.evaluation.diagrams import plot_automata
    from vlmm_ros.files import replacing

    automata = model.automata()
    if not automata:
        raise InputError(f"{path} holds no VLMM, so there is nothing to draw")
    if unknown := set(only) - set(automata):
        raise InputError(f"{path} has no VLMM called {min(unknown)}; it has {', '.join(automata)}")
    names = only or list(automata)[:MOST_DRAWN]
    options.protect([path], [output])
    with replacing(output) as scratch:
        plot_automata({name: automata[name] for name in names}).savefig(scratch, dpi=110)
    click.echo(f"Drew {len(set(names))} of {len(automata)} VLMMs in {output}")
