"""The ``irislib`` command."""

import argparse
import io
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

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

    run = commands.add_parser("run", help="run the notebooks and write a report")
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
    run.set_defaults(command=_run)

    evaluate = commands.add_parser("evaluate", help="print the table of methods on a data set")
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
    evaluate.set_defaults(command=_evaluate)

    measuring = commands.add_parser("measure", help="find circles and quality; needs no labels")
    measuring.add_argument("folder", nargs="+", metavar="FOLDER_OR_IMAGE")
    measuring.add_argument("--out", metavar="DIR", help="for measures.csv; or else print it")
    for kind in _PICTURES:
        measuring.add_argument(f"--{kind}", action="store_true", help=f"write the {kind} too")
    measuring.set_defaults(command=_measure)

    comparing = commands.add_parser("compare", help="say whether two images show the same eye")
    comparing.add_argument("images", nargs=2, metavar="IMAGE")
    comparing.add_argument("--fmr", type=float, default=1e-4, help="1e-3, 1e-4 (default) or 1e-5")
    comparing.add_argument("--picture", metavar="FILE.png", help="draw why; it shows both eyes")
    comparing.set_defaults(command=_compare)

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

    handout = commands.add_parser("handout", help="make an nbgrader course of the notebooks")
    handout.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    handout.set_defaults(command=_handout)

    commands.add_parser(
        "lab",
        help="open the notebooks in JupyterLab",
        epilog="Other options, such as --no-browser and --port, go to JupyterLab.",
    ).set_defaults(command=_lab)
    return parser


def _run(options: argparse.Namespace) -> None:
    from irislib import runner

    if options.out == "" or "" in options.dataset:
        raise ParameterError("--out or --dataset is empty. Give a path, or omit the option.")
    pairs = options.parameter + ([("pattern", options.pattern)] if options.pattern else [])
    parameters = dict(pairs)
    for name, value in pairs:
        if parameters[name] != value:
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
    print(f"Written to {table.attrs['file']}" if options.out else "Give --out DIR to keep them.")


def _compare(options: argparse.Namespace) -> None:
    a, b = options.images
    if options.picture is None:
        print(irislib.compare(a, b, options.fmr))
    else:
        from irislib.runner.picture import write_comparison

        write_comparison(a, b, options.fmr, options.picture)


def _list(_: argparse.Namespace) -> None:
    print(f"Data folder: {paths.data_folder()}")
    for name, images, state, credit, how, note in irislib.datasets.catalogue().to_numpy():
        print(f"{name:15}{images:5} images  {state}\n    {credit}")
        if note:
            print(f"    {note}")
        if state.startswith(("absent", "incomplete")):
            print(f"    {how}")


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
