"""`vlmm experiments`."""

from pathlib import Path

import click

from vlmm_ros.cli import options

NAMES = ("source", "mixtures", "circles", "reach", "pacman", "rotation", "two-hands")
ON_TRAJECTORIES = ("circles", "reach", "two-hands")


@click.command()
@click.argument("name", required=False, type=click.Choice(NAMES), metavar="[NAME]")
@click.option("-o", "--output", required=True, type=options.FOLDER, help="The folder for results.json and the figures.")
@click.option("--data", type=options.FILE, help="Your own trajectories in metres, for circles, reach or two-hands.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Of the generated data, the splits and the starts.")
def experiments(name: str | None, output: Path, data: Path | None, seed: int) -> None:
    """Repeat the experiments of the two papers, or only NAME.

    \b
    source     recover a known suffix tree and automaton  (Sage et al., figure 1, table 1)
    mixtures   an HMM with mixture outputs                (section 2.1)
    circles    forecast a hidden hand that circles        (experiments 1 to 3)
    reach      forecast the reversal of a reach           (experiment 4)
    pacman     learn appearance and motion together       (experiment 5)
    rotation   the log-polar pre-transform                (section 4.2)
    two-hands  conventional, linked and coupled HMMs      (Brand et al.)
    """
    if data and name not in ON_TRAJECTORIES:
        raise click.UsageError(f"--data needs the name of one of these experiments: {', '.join(ON_TRAJECTORIES)}")
    from vlmm_ros.evaluation.experiments import runner

    for each in [name] if name else NAMES:
        click.secho(f"== {each}", bold=True)
        click.echo("\n".join([*runner.run(each, output, seed, data).lines(), ""]))
    click.echo(f"Wrote {output / runner.RESULTS} and the figures beside it")
