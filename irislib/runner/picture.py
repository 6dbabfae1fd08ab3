"""The picture of ``irislib compare``, in a place where git will not list it."""

from io import BytesIO
from pathlib import Path

from irislib.display.comparison import draw_comparison
from irislib.display.style import use_style
from irislib.errors import ParameterError
from irislib.evaluation.verification.one_to_one import judge, photographs
from irislib.output import MARKER, PLAIN_RECORD, Output


def write_comparison(a: str, b: str, fmr: float, picture: str) -> None:
    """Print the answer, and draw it as a PNG. In a repository, that gets a folder of its own."""
    file = Path(picture).expanduser()
    if file.suffix.lower() != ".png":
        raise ParameterError(f"--picture is {picture!r}. Give a name that ends in .png.")
    in_repository = any((folder / ".git").exists() for folder in file.resolve().parents)
    if in_repository:
        ours = not file.parent.exists() or (file.parent / MARKER).is_dir()
        output = Output.at(file.parent if ours else file.parent / "irislib-pictures")
    else:  # the folder stays the user's, so it gets no mark
        output = Output(file.parent, PLAIN_RECORD)
    output.claim([file.name], shows_eyes=in_repository)
    first, second = photographs(a, b, fmr, "auto")
    print(answer := judge(first, second, fmr))
    use_style()
    draw_comparison(first, second, answer).savefig(png := BytesIO(), format="png", dpi=120)
    file = output.write(file.name, png.getvalue(), shows_eyes=in_repository)
    print(f"Written to {file}, which git ignores" if in_repository else f"Written to {file}")
