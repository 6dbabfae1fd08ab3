"""The picture of ``irislib compare``, in a place where git will not list it."""

from io import BytesIO
from pathlib import Path

from irislib.display.comparison import draw_comparison
from irislib.display.style import use_style
from irislib.errors import ParameterError
from irislib.images import SIGNATURE
from irislib.matching.one_to_one import decide, encode_both
from irislib.output import MARKER, PLAIN_RECORD, Output, in_repository, is_ignored


def write_comparison(a: str, b: str, fmr: float, picture: str) -> None:
    """Print the answer, and draw it as a PNG. In a repository, that gets a folder of its own."""
    file = Path(picture).expanduser()
    if file.suffix.lower() != ".png":
        raise ParameterError(f"--picture is {picture!r}. Give a name that ends in .png.")
    output = _output_for(file.parent)
    output.claim([file.name])
    first, second = encode_both(a, b, fmr, "auto")
    answer = decide(first, second, fmr)
    print(answer)
    use_style()
    png = BytesIO()
    figure = draw_comparison(first, second, answer)
    figure.savefig(png, format="png", dpi=120, metadata=SIGNATURE)
    file = output.write(file.name, png.getvalue())
    remark = ", which git ignores" if is_ignored(output.folder) else ""
    print(f"Written to {file}{remark}")


def _output_for(folder: Path) -> Output:
    # Git must not ignore the folder that was asked for: it may hold the user's files, or later.
    if in_repository(folder) and not is_ignored(folder):
        output = Output.at(folder / "irislib-pictures")
        output.ignore()
        return output
    if (folder / MARKER).is_dir():
        return Output(folder)
    return Output(folder, PLAIN_RECORD)  # the folder stays the user's, so it gets no mark
