"""The ``irislib`` command."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib.metadata import version

from irislib import paths, runner
from irislib.datasets import KNOWN, acquire, load_dataset
from irislib.datasets.summary import catalogue, describe
from irislib.errors import IrisError, ParameterError
from irislib.files import read_csv
from irislib.papers.published import VERDICTS
from irislib.runner import lab
from irislib.runner.series import DEFAULT_OUT

_PATTERN_HELP = "a regular expression whose named groups take the labels from the file names"


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 0, 1 after an error, 130 after Ctrl-C."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    parser = _parser()
    options, extra = parser.parse_known_args(argv)
    options.extra = extra
    if options.extra and options.command is not _lab:
        parser.error(f"unrecognized arguments: {' '.join(options.extra)}")
    try:
        options.command(options)
    except IrisError as error:
        print(f"irislib: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        print(f"irislib: {cause}. Check the path, its permissions and the disk.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("irislib: interrupted. The same command resumes the work.", file=sys.stderr)
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("irislib", description="Iris recognition, in notebooks.")
    parser.add_argument("--version", action="version", version=f"irislib {version('irislib')}")
    commands = parser.add_subparsers(required=True)

    run = commands.add_parser("run", help="run the notebooks and write a report")
    run.add_argument(
        "--dataset",
        action="append",
        default=[],
        metavar="NAME_OR_PATH",
        help=f"synthetic, {', '.join(KNOWN)}, a folder or a CSV; may be repeated "
        "(default: the real sets on this machine, or else synthetic)",
    )
    run.add_argument("--pattern", help=_PATTERN_HELP)
    run.add_argument("--out", default=DEFAULT_OUT, metavar="DIR", help="default: %(default)s")
    run.add_argument(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter in every notebook that has it; may be repeated",
    )
    run.add_argument("--jobs", type=int, metavar="N", help="how many notebooks run at once")
    run.set_defaults(command=_run)

    data = commands.add_parser("data", help="list, get and inspect data sets")
    actions = data.add_subparsers(required=True)
    actions.add_parser("list", help="say which known sets are here").set_defaults(command=_list)
    download = actions.add_parser("download", help="download a set that is openly published")
    download.add_argument("name", metavar="NAME")
    download.add_argument("--mirror", default="", metavar="URL", help="another home of its files")
    download.set_defaults(command=_download)
    add = actions.add_parser("add", help="add a known set that you got from its owners")
    add.add_argument("name", metavar="NAME")
    add.add_argument("sources", nargs="+", metavar="ARCHIVE_OR_FOLDER")
    add.set_defaults(command=_add)
    show = actions.add_parser("show", help="show how a set's files are grouped into classes")
    show.add_argument("dataset", metavar="NAME_OR_PATH")
    show.add_argument("--pattern", help=_PATTERN_HELP)
    show.set_defaults(command=_show)

    commands.add_parser(
        "lab",
        help="open the notebooks in JupyterLab",
        epilog="Other options, such as --no-browser and --port, go to JupyterLab.",
    ).set_defaults(command=_lab)
    return parser


def _run(options: argparse.Namespace) -> None:
    if options.out == "" or "" in options.dataset:
        raise ParameterError("--out or --dataset is empty. Give a path, or omit the option.")
    pairs = options.parameter + ([("pattern", options.pattern)] if options.pattern else [])
    parameters = dict(pairs)
    for name, value in pairs:
        if parameters[name] != value:
            raise ParameterError(f"The parameter {name} is given two values. Keep one.")
    report = runner.run(options.dataset, options.out, parameters, options.jobs)
    verdicts = list(read_csv(report.with_name("tables.csv")).verdict)
    counts = ", ".join(f"{verdicts.count(v)} {v}" for v in VERDICTS if v in verdicts)
    print(f"Published figures: {counts}.\nReport: {report}")


def _list(_: argparse.Namespace) -> None:
    print(f"Data folder: {paths.data_folder()}")
    for name, images, state, credit, how, note in catalogue().to_numpy():
        print(f"{name:15}{images:5} images  {state}\n    {credit}")
        if note:
            print(f"    {note}")
        if state.startswith(("absent", "incomplete")):
            print(f"    {how}")


def _download(options: argparse.Namespace) -> None:
    print(describe(acquire.download(options.name, options.mirror)))
    print(f"Please cite: {KNOWN[options.name].credit}")


def _add(options: argparse.Namespace) -> None:
    print(describe(acquire.add(options.name, *options.sources)))


def _show(options: argparse.Namespace) -> None:
    print(describe(load_dataset(options.dataset, options.pattern)))


def _lab(options: argparse.Namespace) -> None:
    lab.launch(options.extra)
