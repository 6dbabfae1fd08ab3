"""The ``irislib`` command."""

import argparse
import io
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

# Nothing here loads NumPy, so that help and usage errors come at once.
import irislib
from irislib import paths
from irislib.errors import DatasetError, IrisError, ParameterError

_PROTOCOLS = ("kfold", "cross-session", "resubstitution")
_PICTURES = ("masks", "strips", "overlays")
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
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_: print(f"irislib: {text}", file=sys.stderr)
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
    parser.add_argument("--version", action="version", version=f"irislib {irislib.__version__}")
    commands = parser.add_subparsers(required=True)

    run = _command(commands, "run", _run, "run the notebooks and write a report")
    run.add_argument(
        "--dataset",
        action="append",
        default=[],
        metavar="NAME_OR_PATH",
        help="synthetic, a name from `irislib data list`, a folder or a CSV; may be repeated "
        "(default: the real sets on this machine, or else synthetic)",
    )
    run.add_argument("--pattern", help=_PATTERN_HELP)
    run.add_argument("--out", default=paths.DEFAULT_OUT, metavar="DIR", help="default: %(default)s")
    run.add_argument(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter in every notebook that has it; may be repeated",
    )
    run.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="NOTEBOOK",
        help="a number of the series, such as 06, or a notebook of your own; may be repeated",
    )
    run.add_argument("--jobs", type=int, metavar="N", help="how many notebooks run at once")

    evaluate = _command(commands, "evaluate", _evaluate, "print the table of methods on a data set")
    evaluate.add_argument("dataset", metavar="NAME_OR_PATH")
    evaluate.add_argument("--pattern", help=_PATTERN_HELP)
    evaluate.add_argument("--out", metavar="DIR", help="for CSV, LaTeX, scores and a DET chart")
    evaluate.add_argument(
        "--protocol",
        choices=_PROTOCOLS,
        help="default: kfold, and cross-session if the set has two",
    )
    evaluate.add_argument(
        "--fmr", type=float, action="append", help="for an FNMR; may be repeated (default: 0.001)"
    )
    evaluate.add_argument(
        "--corrections", action="store_true", help="use the circles that you moved in notebook 02"
    )

    measuring = _command(commands, "measure", _measure, "find circles and quality; needs no labels")
    measuring.add_argument("folder", nargs="+", metavar="FOLDER_OR_IMAGE")
    measuring.add_argument("--out", metavar="DIR", help="for measures.csv; or else print it")
    for kind in _PICTURES:
        measuring.add_argument(f"--{kind}", action="store_true", help=f"write the {kind} too")

    comparing = _command(commands, "compare", _compare, "say whether two images show the same eye")
    comparing.add_argument("images", nargs=2, metavar="IMAGE")
    comparing.add_argument("--fmr", type=float, default=1e-4, help="1e-3, 1e-4 (default) or 1e-5")
    comparing.add_argument("--picture", metavar="FILE.png", help="draw why; it shows both eyes")

    data = commands.add_parser("data", help="list, get and inspect data sets")
    actions = data.add_subparsers(required=True)
    _command(actions, "list", _list, "say which known sets are here")
    download = _command(actions, "download", _download, "download a set that is openly published")
    download.add_argument("name", metavar="NAME")
    download.add_argument("--mirror", default="", metavar="URL", help="another home of its files")
    add = _command(actions, "add", _add, "add a known set that you got from its owners")
    add.add_argument("name", metavar="NAME")
    add.add_argument("sources", nargs="+", metavar="ARCHIVE_OR_FOLDER")
    show = _command(actions, "show", _show, "show how a set's files are grouped into classes")
    show.add_argument("dataset", metavar="NAME_OR_PATH")
    show.add_argument("--pattern", help=_PATTERN_HELP)

    handout = _command(commands, "handout", _handout, "make an nbgrader course of the notebooks")
    handout.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")

    lab = _command(commands, "lab", _lab, "open the notebooks in JupyterLab")
    lab.epilog = "Other options, such as --no-browser and --port, go to JupyterLab."
    return parser


def _command(
    group: Any, name: str, action: Callable[[argparse.Namespace], None], summary: str
) -> argparse.ArgumentParser:
    """Add a subcommand, which calls `action` with its options."""
    parser: argparse.ArgumentParser = group.add_parser(name, help=summary)
    parser.set_defaults(command=action)
    return parser


def _run(options: argparse.Namespace) -> None:
    from irislib import runner

    if options.out == "" or "" in options.dataset:
        raise ParameterError("--out or --dataset is empty. Give a path, or omit the option.")
    parameters = {"pattern": options.pattern} if options.pattern else {}
    for name, value in options.parameter:
        if parameters.setdefault(name, value) != value:
            raise ParameterError(f"The parameter {name} is given two values. Keep one.")
    report = runner.run(options.dataset, options.out, parameters, options.jobs, options.only)
    print(f"Report: {report}")


def _evaluate(options: argparse.Namespace) -> None:
    from irislib.runner.table import write_table

    data = irislib.load_dataset(options.dataset, options.pattern, options.corrections)
    if options.corrections and "corrected" not in data.samples:
        raise DatasetError("Correct some circles in notebook 02, or omit --corrections.")
    print(irislib.datasets.describe(data), flush=True)
    write_table(data, options.out, options.protocol, options.fmr or [1e-3], options.pattern)


def _measure(options: argparse.Namespace) -> None:
    kinds = [kind for kind in _PICTURES if getattr(options, kind)]
    if options.out == "" or (kinds and not options.out):
        raise ParameterError("Give --out DIR, a folder for measures.csv and any pictures.")
    table = irislib.measure(options.folder, options.out, kinds).drop(columns="id")
    if not options.out:
        print(table.to_string(index=False, float_format="{:.2f}".format, na_rep="–"))
    failed = table["pupil_x"].isna().sum()
    noted = (table["problem"] != "").sum()
    print(f"{len(table)} images: {failed} failed, and {noted - failed} more have a problem.")
    if options.out:
        print(f"Written to {table.attrs['file']}")
    else:
        print("Give --out DIR to keep them.")


def _compare(options: argparse.Namespace) -> None:
    a, b = options.images
    if options.picture is None:
        print(irislib.compare(a, b, options.fmr))
    else:
        from irislib.runner.picture import write_comparison

        write_comparison(a, b, options.fmr, options.picture)


def _list(_: argparse.Namespace) -> None:
    print(f"Data folder: {paths.data_folder()}")
    for known in irislib.datasets.catalogue().to_dict("records"):
        print(f"{known['name']:15}{known['images']:5} images  {known['state']}")
        for column in "credit", "note", "how to get it":
            if text := known[column]:
                print(f"    {text}")


def _download(options: argparse.Namespace) -> None:
    print(irislib.datasets.describe(irislib.datasets.download(options.name, options.mirror)))
    print(f"Please cite: {irislib.datasets.KNOWN[options.name].credit}")


def _add(options: argparse.Namespace) -> None:
    print(irislib.datasets.describe(irislib.datasets.add(options.name, *options.sources)))


def _show(options: argparse.Namespace) -> None:
    print(irislib.datasets.describe(irislib.load_dataset(options.dataset, options.pattern)))


def _handout(options: argparse.Namespace) -> None:
    from irislib.runner.handout import make_course

    make_course(options.folder)
    print(f"Give students {options.folder / 'release'} alone: the rest holds the solutions.")


def _lab(options: argparse.Namespace) -> None:
    from irislib.runner import lab

    lab.launch(options.extra)
