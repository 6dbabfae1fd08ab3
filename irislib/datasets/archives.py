"""Unpack the images from a ZIP or tar archive that nobody has vouched for."""

import getpass
import lzma
import os
import shutil
import sys
import tarfile
import zipfile
import zlib
from pathlib import Path, PureWindowsPath
from typing import IO

from irislib.errors import DatasetError
from irislib.images import SUFFIXES

MAX_UNPACKED_BYTES = 4 * 10**9
MAX_MEMBERS = 100_000
PASSWORD_VARIABLE = "IRISLIB_ZIP_PASSWORD"

_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)


def unpack_images(archive: Path, folder: Path) -> None:
    """Write the archive's image files below `folder`. Links and other files are left out.

    Raises
    ------
    DatasetError
        If the archive is damaged, names a place outside its folder, or holds more than 4 GB or
        100,000 entries.
    """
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
        targets = [_target(archive, member.filename, folder) for member in members]
        locked = any(member.flag_bits & 1 for member in members)
        password = _password(archive) if locked else None
        try:
            for member, target in zip(members, targets, strict=True):
                if not member.is_dir() and target.suffix.lower() in SUFFIXES:
                    _copy(source.open(member, pwd=password), target)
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
        size = 0
        for count, member in enumerate(source, start=1):
            size += member.size
            _check_size(archive, size, count)
            target = _target(archive, member.name, folder)
            wanted = member.isfile() and target.suffix.lower() in SUFFIXES
            if wanted and (content := source.extractfile(member)):
                _copy(content, target)


def _check_size(archive: Path, size: int, members: int) -> None:
    if size > MAX_UNPACKED_BYTES or members > MAX_MEMBERS:
        raise DatasetError(
            f"{archive} unpacks to more than {MAX_UNPACKED_BYTES / 10**9:g} GB or {MAX_MEMBERS} "
            "files. If you trust it, unpack it yourself and add the folder."
        )


def _target(archive: Path, name: str, folder: Path) -> Path:
    # Windows' rules are the stricter: both slashes separate, and a colon names a drive.
    inside = PureWindowsPath(name)
    if inside.anchor or any(":" in part or not part.strip(". ") for part in inside.parts):
        raise DatasetError(
            f"{archive} holds {name!r}, which points outside its folder. "
            "Get the archive again from the set's owners."
        )
    return folder.joinpath(*(os.fsdecode(part.encode(errors="replace")) for part in inside.parts))


def _copy(content: IO[bytes], target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with content, target.open("wb") as file:
        shutil.copyfileobj(content, file)


def _password(archive: Path) -> bytes:
    if password := os.environ.get(PASSWORD_VARIABLE):
        return os.fsencode(password)
    if "ipykernel" in sys.modules or (sys.stdin and sys.stdin.isatty()):
        try:
            return getpass.getpass(f"Password for {archive.name}: ").encode()
        except (EOFError, NotImplementedError):  # the second is a kernel with nobody to ask
            pass
    raise DatasetError(
        f"{archive} needs a password. Set {PASSWORD_VARIABLE}, or run this in a terminal."
    )
