"""The picture of ``irislib compare``, in a place where git will not list it."""

import os
from io import BytesIO
from pathlib import Path

from irislib.display.comparison import draw_comparison
from irislib.display.style import use_style
from irislib.errors import ParameterError
from irislib.evaluation.verification.one_to_one import judge, photographs
from irislib.files import atomic_write
from irislib.output import MARKER, Output

_SIGNATURE = "irislib compare"


def write_comparison(a: str, b: str, fmr: float, picture: str) -> None:
    """Print the answer, and draw it as a PNG. In a repository, that gets a folder of its own."""
    file = Path(picture).expanduser()
    if file.suffix.lower() != ".png":
        raise ParameterError(f"--picture is {picture!r}. Give a name that ends in .png.")
    output = None
    if any((folder / ".git").exists() for folder in file.resolve().parents):
        ours = not file.parent.exists() or (file.parent / MARKER).is_dir()
        output = Output.at(file.parent if ours else file.parent / "irislib-pictures")
        output.claim([file.name], shows_eyes=True)
    elif os.path.lexists(file) and f"Software\0{_SIGNATURE}".encode() not in file.read_bytes():
        raise ParameterError(f"{file} is there already, and is yours. Give --picture another name.")
    first, second = photographs(a, b, fmr, "auto")
    print(answer := judge(first, second, fmr))
    use_style()
    figure = draw_comparison(first, second, answer)
    figure.savefig(png := BytesIO(), format="png", dpi=120, metadata={"Software": _SIGNATURE})
    if output:
        file = output.write(file.name, png.getvalue(), shows_eyes=True)
    else:
        atomic_write(file, png.getvalue())
    print(f"Written to {file}" + ", which git ignores" * bool(output))
