"""The commands and their options. The work is imported only when it runs, so --help is instant."""

import io
import sys
import warnings
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click

from pac_core.cli.kinds import MODELS
from pac_core.runtime.process import collect_garbage_rarely, defer_imports

EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)
TABLE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
NEW = click.Path(dir_okay=False, path_type=Path)
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def together(*decorators: Decorator) -> Decorator:
    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _listed(context: click.Context, option: click.Parameter, text: str | None) -> list[str]:
    return [name.strip() for name in text.split(",")] if text else []


file_argument = click.argument("file", type=TABLE)
model_argument = click.argument("model", type=EXISTING)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
ids_option = click.option(
    "--ids", metavar="A,B", callback=_listed, help="The columns to use, by name or number."
)
exclude_option = click.option(
    "--exclude", metavar="A,B", callback=_listed, help="Columns to leave out."
)
target_option = click.option(
    "--target", metavar="COLUMN", help="The column of targets, weights or counts."
)
groups_option = click.option(
    "--groups", metavar="COLUMN", help="Rows that share a value here belong together."
)
time_option = click.option(
    "--time", metavar="COLUMN", help="The column of times, if its name does not show it."
)
top_option = click.option(
    "-n", "--top", type=click.IntRange(1), default=10, show_default=True, help="Items in a list."
)
user_column_option = click.option(
    "--user-column", metavar="COLUMN", help="The column of users, if unclear."
)
level_option = click.option(
    "--clusters", metavar="M[xM]", help="A density's level: this many clusters, with no refit."
)
matrix_options = together(
    click.option("--matrix", is_flag=True, help="FILE is a matrix whose blank cells are missing."),
    click.option(
        "--row-names/--no-row-names",
        default=None,
        help="Whether a matrix's first column names its rows, if unclear.",
    ),
    exclude_option,
)
members_option = click.option(
    "--members", metavar="COLUMN", help="List this column's typical ids in the report."
)
titles_option = click.option(
    "--titles", type=EXISTING, help="A table of item ids and their titles."
)
delta_option = click.option(
    "--delta",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.05,
    show_default=True,
    help="The probability that the guarantee may fail.",
)
table_output = together(
    click.option(
        "-o", "--output", type=NEW, help="Write a .csv, .tsv, .json, .parquet or .xlsx file."
    ),
    json_option,
)
reading_options = together(
    click.option(
        "--header/--no-header", default=None, help="Whether FILE has a header, if unclear."
    ),
    click.option("--sheet", help="The sheet of an Excel file, if several fit."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if unclear."),
    click.option(
        "--case",
        type=click.Choice(["keep", "ignore"]),
        help="Whether 'Ann' and 'ann' differ, if both occur.",
    ),
    click.option(
        "--quotes",
        type=click.Choice(["double", "backslash", "none"]),
        help="How a quote is written inside quotes; with none, quotes are ordinary text.",
    ),
    click.option(
        "--dates",
        type=click.Choice(["day-first", "month-first"]),
        help="The order in 01/02/2024, if unclear.",
    ),
    click.option(
        "--text",
        metavar="A,B",
        callback=_listed,
        help="Columns that are categories, though they look like numbers or dates.",
    ),
)
threads_option = click.option(
    "--threads", type=click.IntRange(1), help="Default: every core. It never changes the result."
)
model_options = together(
    target_option,
    ids_option,
    click.option(
        "--model",
        "kind",
        type=click.Choice(list(MODELS)),
        help="Default: recommender with no target; regressor for a numeric one; else classifier, "
        "or tree for over 3 columns.",
    ),
    matrix_options,
    click.option("--loss", help="absolute or quadratic for numbers; zero_one for classes."),
    click.option("--clusters", metavar="M[xM]", help="Clusters to start from, such as 20 or 13x6."),
    click.option("--beta", help="validation (the default), bound or a number."),
    click.option("--certify", help="holdout (the default), sample, learned_prior or none."),
    groups_option,
    time_option,
    click.option(
        "--scale", type=float, nargs=2, metavar="LOW HIGH", help="Refuse targets outside it."
    ),
    click.option(
        "--attributes",
        type=(str, EXISTING),
        multiple=True,
        metavar="COLUMN FILE",
        help="A table that describes this column's ids.",
    ),
    click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="NAME=VALUE",
        help="Any other parameter of the estimator.",
    ),
    click.option(
        "--seed", type=click.IntRange(0), default=0, show_default=True, help="The random seed."
    ),
    threads_option,
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="pac-core")
def commands() -> None:
    """Co-clustering with a proven bound on its error.

    Tables may be delimited text, Parquet, Excel, JSON Lines, Matrix Market or GML, also in a .gz
    or .zip file. A FILE of - is delimited text on standard input.

    \b
      pac-core fit ratings.csv --target rating --output ratings.pac
      pac-core predict ratings.pac pairs.csv
      pac-core recommend ratings.pac --user ann
      pac-core fit clicks.csv --output clicks.pac
      pac-core evaluate ratings.csv --target rating
      pac-core rank table.csv --target label
    """


@commands.command()
@file_argument
@click.option("-o", "--output", type=NEW, required=True, help="The model file to write.")
@model_options
@click.option("--report", type=NEW, help="Also write an HTML report.")
@titles_option
@members_option
@delta_option
@json_option
@reading_options
def fit(**options: Any) -> None:
    """Fit a model to FILE, save it, and print its guarantee."""
    _run("fitting", "fit", options)


@commands.command()
@file_argument
@click.option(
    "--by",
    type=click.Choice(["random", "group", "time"]),
    help="How to split. Default: group with --groups, time with --time, and else random.",
)
@click.option("--folds", type=click.IntRange(2, 100), default=5, show_default=True, help="Fits.")
@top_option
@model_options
@table_output
@reading_options
def evaluate(**options: Any) -> None:
    """Cross-validate a model on FILE, beside the trivial answer."""
    _run("fitting", "evaluate", options)


@commands.command()
@model_argument
@file_argument
@ids_option
@time_option
@click.option(
    "--distribution", is_flag=True, help="Add the probability of each value of the target."
)
@click.option("--interval", is_flag=True, help="Add a range, low to high, for each prediction.")
@click.option(
    "--coverage",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="The share of targets that such ranges must hold. Default: 0.9.",
)
@table_output
@reading_options
def predict(**options: Any) -> None:
    """Predict for each row of FILE; with a density, give its log probability."""
    _run("applying", "predict", options)


@commands.command()
@model_argument
@file_argument
@target_option
@ids_option
@groups_option
@time_option
@delta_option
@json_option
@reading_options
def score(**options: Any) -> None:
    """Print the model's mean loss on FILE, and whether that breaches its certificate."""
    _run("applying", "score", options)


@commands.command()
@model_argument
@click.option("--user", "users", multiple=True, help="Whom to recommend for. Default: everyone.")
@user_column_option
@top_option
@click.option("--likes", metavar="ITEM", multiple=True, help="Serve a new user who likes these.")
@click.option(
    "--new-ratings",
    "--new-picks",
    "file",
    type=TABLE,
    help="Serve the users of these further rows, with no refit.",
)
@target_option
@time_option
@click.option(
    "--candidates", type=EXISTING, help="The only items, or user and item pairs, to list."
)
@click.option(
    "--reasons",
    type=click.IntRange(0),
    is_flag=False,
    flag_value=2,
    default=0,
    metavar="[N]",
    help="Name 2, or N, of the user's own items behind each.",
)
@click.option(
    "--by",
    type=click.Choice(["liked", "picked", "rating"]),
    help="For a model of ratings. Default: liked, the chance of a pick that the user likes.",
)
@titles_option
@table_output
@reading_options
def recommend(**options: Any) -> None:
    """List each user's best items among those they have not rated or picked."""
    if options["likes"] and (options["file"] or options["users"]):
        raise click.UsageError(
            "--likes serves one new user, so it takes no --user or file of rows."
        )
    _run("serving", "recommend", options)


@commands.command()
@model_argument
@click.option("--item", "items", multiple=True, help="Which item. Default: each.")
@user_column_option
@top_option
@titles_option
@table_output
@reading_options
def similar(**options: Any) -> None:
    """List the items that are most like an item, by who picks them."""
    _run("serving", "similar", options)


@commands.command()
@model_argument
@file_argument
@click.option("-o", "--output", type=NEW, required=True, help="The new model file to write.")
@target_option
@ids_option
@time_option
@delta_option
@json_option
@reading_options
def update(**options: Any) -> None:
    """Add FILE's rows, users and items to a model that recommends, with no refit."""
    _run("serving", "update", options)


@commands.command()
@file_argument
@click.option("--target", metavar="COLUMN", required=True, help="The column to predict.")
@ids_option
@exclude_option
@click.option(
    "--loss",
    type=click.Choice(["zero_one", "absolute", "quadratic"]),
    help="Default: absolute if the target has fractions or over 50 values, else zero_one.",
)
@click.option("--plot", type=NEW, help="Also draw the ranking, as .png, .pdf or .svg.")
@threads_option
@delta_option
@table_output
@reading_options
def rank(**options: Any) -> None:
    """Rank FILE's columns by a bound on how well each predicts the target."""
    _run("fitting", "rank", options)


@commands.command()
@model_argument
@delta_option
@json_option
def summary(**options: Any) -> None:
    """Describe a saved model and its guarantee."""
    _run("describing", "summary", options)


@commands.command()
@model_argument
@click.option("--column", help="Which id column. Default: all.")
@level_option
@table_output
def clusters(**options: Any) -> None:
    """List each id's cluster."""
    _run("describing", "clusters", options)


@commands.command()
@model_argument
@click.argument("file", type=TABLE, required=False)
@click.option("-o", "--output", type=NEW, required=True, help="The HTML page to write.")
@click.option(
    "--figures",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also save each picture in this folder.",
)
@target_option
@ids_option
@matrix_options
@level_option
@titles_option
@members_option
@delta_option
@reading_options
def report(**options: Any) -> None:
    """Write one HTML page about a model; with its data FILE, the sorted matrix too."""
    _run("describing", "report", options)


def _run(module: str, action: str, options: dict[str, Any]) -> None:
    if click.get_current_context().obj:  # The process is the command's own.
        defer_imports()
    from pac_core.cli.terminal import check_outputs, progress_bars

    check_outputs(options)
    with progress_bars():
        getattr(import_module(f"pac_core.cli.{module}"), action)(SimpleNamespace(**options))


def main(arguments: list[str] | None = None) -> int:
    """Run a command. Bad input ends in one line on standard error, and a non-zero status."""

    if owns_process := arguments is None:
        collect_garbage_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe or a file gets UTF-8 in any locale; a terminal shows what it can.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")

    @cache  # Each thing is said once.
    def say(kind: str, message: str) -> None:
        click.echo(f"pac-core: {kind}: {' '.join(message.split())}", err=True)

    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say("warning", str(message))
            commands.main(arguments, "pac-core", standalone_mode=False, obj=owns_process)
        return 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.ClickException as error:
        say("error", error.format_message())
        return 2
    except click.Abort:
        say("error", "interrupted.")
        return 130
    except MemoryError:
        say("error", "out of memory; try fewer clusters or rows.")
    except OSError as error:
        say(
            "error",
            f"{error.filename or 'cannot write'}: {error.strerror}."
            if error.strerror
            else str(error),
        )
    except ValueError as error:
        say("error", str(error))
    return 1
