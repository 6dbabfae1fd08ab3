"""Name the kinds of file that irislib does not read, or not whole, each with a way on."""

import re
from contextlib import suppress
from pathlib import Path

import PIL.Image

_HEAD_BYTES = 256

# What each kind starts with. HEIC and AVIF have a video's "ftyp" too, with brands of their own.
_KINDS = {
    rb"IIR\0": (
        "an ISO/IEC 19794-6 iris record, which wraps a picture in a header. Export the picture "
        "as PNG or JPEG 2000, with the software that wrote the record."
    ),
    rb"....ftyp(iso|mp4|avc1|qt  |M4V|3gp)|RIFF....AVI |\x1aE\xdf\xa3": (
        "a video. Save some of its frames as PNG files in a folder, for example with: "
        "ffmpeg -i VIDEO -vf fps=2 FOLDER/%04d.png"
    ),
    rb".{128}DICM": "a DICOM file. Export its picture as PNG or TIFF.",
    rb"%PDF": "a PDF. Export its pictures as PNG or TIFF.",
}


def head_of(path: Path) -> bytes:
    """A file's first bytes; none if it cannot be read."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(_HEAD_BYTES)
    return b""


def explain(path: Path) -> str:
    """What the file is, and how to get images out of it; empty if it is of no known kind."""
    head = head_of(path)
    for start, advice in _KINDS.items():
        if re.match(start, head, re.DOTALL):
            return f"{path} is {advice}"
    return ""


def has_frames(path: Path) -> bool:
    """Whether more pictures follow a file's first. A thumbnail does not count."""
    # A damaged file is named when it is read.
    with suppress(Exception), PIL.Image.open(path, formats=["TIFF", "GIF", "WEBP", "PNG"]) as file:
        size = file.size
        if getattr(file, "is_animated", False):
            file.seek(1)
            return file.size == size
    return False
