"""Unpack the images from a ZIP or tar archive that nobody has vouched for."""

import getpass
import lzma
import os
import sys
import tarfile
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from irislib.errors import DatasetError
from irislib.images import SUFFIXES

MAX_UNPACKED_BYTES = 4 * 10**9
MAX_MEMBERS = 100_000
PASSWORD_VARIABLE = "IRISLIB_ZIP_PASSWORD"

_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)


def unpack_images(archive: Path, folder: Path) -> None:
    """Write the archive's image files below `folder`. Links and other files are left out."""
    try:
        if zipfile.is_zipfile(archive):
            _unpack_zip(archive, folder)
        elif tarfile.is_tarfile(archive):
            _unpack_tar(archive, folder)
        else:
            raise DatasetError(
                f"{archive} is not a complete ZIP or tar archive. Get it again, or unpack it "
                "yourself and add the folder."
            )
    except _DAMAGE as error:
        raise DatasetError(f"{archive} is damaged ({error}). Get it again.") from None


def _unpack_zip(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as source:
        members = source.infolist()
        # zipfile never reads past a member's declared size, so the sum is a true bound.
        _check_size(archive, sum(member.file_size for member in members), len(members))
        images = [member for member in members if _is_image(member.filename)]
        for member in members:
            member.filename = _inside(archive, member.filename)
        locked = any(member.flag_bits & 1 for member in members)
        try:
            source.extractall(folder, images, _password(archive) if locked else None)
        except NotImplementedError:
            raise DatasetError(
                f"{archive} uses compression or encryption (such as AES) that Python cannot "
                "read. Unpack it yourself and add the folder."
            ) from None
        except (RuntimeError, *_DAMAGE):
            if not locked:
                raise
            raise DatasetError(
                f"The password does not open {archive}, or the file is damaged. Type the "
                f"owners' password when asked, or set {PASSWORD_VARIABLE} to it."
            ) from None


def _unpack_tar(archive: Path, folder: Path) -> None:
    with tarfile.open(archive) as source:
        # Python's own filters need 3.11.4, which Debian 12 lacks. The checks here are stricter.
        source.extraction_filter = lambda member, _: member
        size = 0
        for count, member in enumerate(source, start=1):
            size += member.size
            _check_size(archive, size, count)
            member.name = _inside(archive, member.name)
            if member.isfile() and _is_image(member.name):
                source.extract(member, folder, set_attrs=False)


def _is_image(name: str) -> bool:
    return name.lower().endswith(tuple(SUFFIXES))  # a folder's name in a ZIP ends in a slash


def _check_size(archive: Path, size: int, members: int) -> None:
    if size > MAX_UNPACKED_BYTES or members > MAX_MEMBERS:
        raise DatasetError(
            f"{archive} unpacks to more than {MAX_UNPACKED_BYTES / 10**9:g} GB or {MAX_MEMBERS} "
            "files. If you trust it, unpack it yourself and add the folder."
        )


def _inside(archive: Path, name: str) -> str:
    # Windows' rules are the stricter: both slashes separate, and a colon names a drive.
    inside = PureWindowsPath(name)
    if inside.anchor or any(":" in part or not part.strip(". ") for part in inside.parts):
        raise DatasetError(
            f"{archive} holds {name!r}, which points outside its folder. "
            "Get the archive again from the set's owners."
        )
    return os.fsdecode(inside.as_posix().encode(errors="replace"))


def _password(archive: Path) -> bytes:
    if password := os.environ.get(PASSWORD_VARIABLE):
        return os.fsencode(password)
    if "ipykernel" in sys.modules or (sys.stdin and sys.stdin.isatty()):
        with suppress(EOFError, NotImplementedError):  # the second is a kernel with nobody to ask
            return getpass.getpass(f"Password for {archive.name}: ").encode()
    raise DatasetError(
        f"{archive} needs a password. Set {PASSWORD_VARIABLE}, or run this in a terminal."
    )
