"""Adding and downloading known sets. Downloads come from a server on loopback."""

import dataclasses
import hashlib
import http.server
import io
import itertools
import socket
import struct
import tarfile
import threading
import zipfile
import zlib

import PIL.Image
import pytest

from irislib import DatasetError, load_dataset, paths
from irislib.datasets import KNOWN, acquire, archives, render
from irislib.datasets.known import EDITIONS, KnownSet, load_known, present
from irislib.datasets.summary import catalogue, describe
from irislib.files import atomic_write

ARCHIVES = [url.rpartition("/")[2] for url in KNOWN["upol"].downloads]
TWO_EYES = {"001L_1.png": b"left", "001R_1.png": b"right"}


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("IRISLIB_DATA", str(tmp_path / "store"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv(archives.PASSWORD_VARIABLE, raising=False)
    # No test may reach the owners' server, whatever goes wrong in it.
    addresses = tuple(f"nowhere:/{name}" for name in ARCHIVES)
    monkeypatch.setitem(KNOWN, "upol", dataclasses.replace(KNOWN["upol"], downloads=addresses))
    return tmp_path / "store"


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, body in files.items():
            archive.writestr(name, body)
    return content.getvalue()


def tarred(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, body in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(body)
            archive.addfile(member, io.BytesIO(body))
    return content.getvalue()


def locked(name, body, password):
    """A ZIP with the traditional PKWARE cipher, which zipfile can read but not write."""
    keys = [0x12345678, 0x23456789, 0x34567890]

    def absorb(byte):
        keys[0] = zlib.crc32(bytes([byte]), keys[0] ^ 0xFFFFFFFF) ^ 0xFFFFFFFF
        keys[1] = ((keys[1] + (keys[0] & 255)) * 134775813 + 1) & 0xFFFFFFFF
        keys[2] = zlib.crc32(bytes([keys[1] >> 24]), keys[2] ^ 0xFFFFFFFF) ^ 0xFFFFFFFF

    for byte in password:
        absorb(byte)
    cipher = bytearray()
    for byte in bytes(11) + bytes([zlib.crc32(body) >> 24]) + body:
        cipher.append(byte ^ ((keys[2] | 2) * (keys[2] ^ 1 | 2) >> 8) & 255)
        absorb(byte)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(name, bytes(cipher))
    raw = bytearray(content.getvalue())
    for flags in (6, raw.rindex(b"PK\1\2") + 8):
        raw[flags] |= 1
        struct.pack_into("<III", raw, flags + 8, zlib.crc32(body), len(cipher), len(body))
    return bytes(raw)


@pytest.fixture
def add(tmp_path):
    def add(name, content):
        (tmp_path / "archive").write_bytes(content)
        return acquire.add(name, tmp_path / "archive")

    return add


def stored(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_only_the_sets_images_are_kept(pack, add, store):
    images = {"MMU Iris/1/left/abl1.bmp": b"a", "MMU Iris\\13\\Right\\ab_2.BMP": b"b"}
    litter = {"MMU Iris/1/left/Thumbs.db": b"", "__MACOSX/1/left/._abl1.bmp": b"", "logo.png": b""}
    data = add("mmu", pack(images | litter))
    assert list(data.samples.id) == ["1/left/1", "13/right/2"]
    assert stored(store) == {"abl1.bmp": b"a", "ab_2.BMP": b"b"}
    assert not data.whole


def test_a_set_arrives_in_parts_and_the_source_is_untouched(add, tmp_path):
    (tmp_path / "given").mkdir()
    (tmp_path / "given" / "002L_1.png").write_bytes(b"more")
    add("upol", zipped(TWO_EYES))
    assert len(acquire.add("upol", tmp_path / "given")) == 3
    assert len(add("upol", zipped(TWO_EYES))) == 3
    assert stored(tmp_path / "given") == {"002L_1.png": b"more"}


def test_two_versions_of_an_image_in_one_archive_add_nothing(add, store):
    with pytest.raises(DatasetError, match="two different versions of 1/left/1"):
        add("upol", zipped({"old/001L_1.png": b"old", "new/001L_1.png": b"new"}))
    assert not stored(store)


def test_the_right_version_is_taken_from_an_archive_of_several(add, store):
    folders = {"UBIRIS_200_150_R": b"grey", "UBIRIS_200_150": b"colour", "UBIRIS_800_600": b"big"}
    archive = zipped({f"{name}/Sessao_1/1/Img_1_1_1.jpg": body for name, body in folders.items()})
    for version in ("grey", "colour"):
        add(f"ubiris-{version}", archive)
        assert stored(store / f"ubiris-{version}") == {"Img_1_1_1.jpg": version.encode()}


def edition(name):
    """One image of an edition of UBIRIS."""
    (shape,) = (shape for shape, known in EDITIONS.items() if known == name)
    content = io.BytesIO()
    PIL.Image.new("RGB", shape[1::-1], "brown" if shape[2:] else "grey").save(content, "JPEG")
    return content.getvalue()


@pytest.mark.parametrize("given", EDITIONS.values())
@pytest.mark.parametrize("name", ["ubiris-grey", "ubiris-colour"])
def test_an_edition_is_told_by_its_pixels(name, given, add):
    archive = zipped({"Img_1_1_1.jpg": edition(given)})
    if given == KNOWN[name].edition:
        assert len(add(name, archive)) == 1
    else:
        with pytest.raises(DatasetError, match=f"holds {given}, not {name}"):
            add(name, archive)


def test_a_stored_wrong_edition_fills_no_table_and_gives_way(add, store, monkeypatch):
    known = dataclasses.replace(KNOWN["ubiris-colour"], classes=1, images=(1,))
    monkeypatch.setitem(KNOWN, known.name, known)
    large = edition("UBIRIS_800_600")
    atomic_write(known.folder / "Img_1_1_1.jpg", large)
    wrong = load_known(known, known.folder)
    assert not wrong.whole
    assert "Wrong edition: this is UBIRIS_800_600" in describe(wrong)
    assert add(known.name, zipped({"Img_1_1_1.jpg": edition(known.edition)})).whole
    assert stored(store / "ubiris-colour-other-edition-1") == {"Img_1_1_1.jpg": large}


def test_a_stored_image_is_replaced_only_by_the_verified_one(add, store, monkeypatch):
    recorded = {"1/left/1": hashlib.sha256(b"right").hexdigest()}
    monkeypatch.setattr(
        KnownSet, "checksums", lambda known: recorded if known.name == "upol" else {}
    )
    assert not add("upol", zipped({"001L_1.png": b"damaged"})).verified
    assert add("upol", zipped({"001L_1.png": b"right"})).verified
    with pytest.raises(DatasetError, match="two different versions of 1/left/1"):
        add("upol", zipped({"001L_1.png": b"other", "002L_1.png": b"new"}))
    assert stored(store) == {"001L_1.png": b"right"}


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("name", ["../../../x.png", "..\\..\\..\\x.png", "{}/x.png", "a/C:x.png"])
def test_an_archive_cannot_write_outside_its_folder(pack, name, add, tmp_path):
    with pytest.raises(DatasetError, match="points outside"):
        add("upol", pack(TWO_EYES | {name.format(tmp_path): b"x"}))
    assert list(stored(tmp_path)) == ["archive"]


def test_links_in_an_archive_are_left_out(tmp_path):
    link = tarfile.TarInfo("001L_1.png")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "private.png")
    (tmp_path / "private.png").write_bytes(b"private")
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(link)
    with pytest.raises(DatasetError, match="holds no image"):
        acquire.add("upol", tmp_path / "a.tar")


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_past_the_size_limit_is_refused(pack, add, store, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 10**6)
    with pytest.raises(DatasetError, match=r"more than 0\.001 GB"):
        add("upol", pack({f"00{n}L_1.png": bytes(400_000) for n in (1, 2, 3)}))
    assert not stored(store)


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_truncated_archive_adds_nothing(pack, add, store):
    with pytest.raises(DatasetError, match="Get it again"):
        add("upol", pack(TWO_EYES)[:-60])
    assert not stored(store)


def test_a_password_comes_from_the_environment_or_a_prompt(add, store, monkeypatch):
    archive = locked("Img_1_1_1.jpg", b"an eye", b"sesame")
    monkeypatch.setattr("getpass.getpass", lambda prompt: (_ for _ in ()).throw(EOFError))
    with pytest.raises(DatasetError, match="needs a password"):
        add("ubiris-grey", archive)
    monkeypatch.setenv(archives.PASSWORD_VARIABLE, "barley")
    with pytest.raises(DatasetError, match="password does not open") as error:
        add("ubiris-grey", archive)
    assert "barley" not in str(error.value)
    monkeypatch.setenv(archives.PASSWORD_VARIABLE, "sesame")
    add("ubiris-grey", archive)

    monkeypatch.delenv(archives.PASSWORD_VARIABLE)
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("getpass.getpass", lambda prompt: "sesame")
    assert len(add("ubiris-colour", archive)) == 1
    assert [path.read_bytes() for path in store.rglob("*") if path.is_file()] == [b"an eye"] * 2


class Owners(http.server.BaseHTTPRequestHandler):
    """Serves UPOL's eight archives, with the server's `fault` in the third."""

    def do_GET(self):
        number = ARCHIVES.index(self.path[1:])
        self.server.requests.append(number)
        people = range(8 * number + 1, 8 * number + 9)
        names = [f"{p:03}{side}_{shot}.png" for p in people for side in "LR" for shot in (1, 2, 3)]
        body = zipped({name: self.server.images.get(name, name) for name in names})
        fault = self.server.fault if number == 2 else None
        if fault == "web page":
            body = b"<html>Moved</html>"
        self.send_response(404 if fault == "not found" else 200)
        if fault != "cut, with no length":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:500] if str(fault).startswith("cut") else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with http.server.HTTPServer(("127.0.0.1", 0), Owners) as server:
        server.requests, server.fault, server.images = [], None, {}
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_notebook_01_downloads_only_when_told_to(kernel, server, store, tmp_path):
    for person, shot in itertools.product((1, 2), (1, 2, 3)):
        png = io.BytesIO()
        PIL.Image.fromarray(render(person, shot)[0]).save(png, "png")
        server.images[f"001{'LR'[person - 1]}_{shot}.png"] = png.getvalue()
    notebook, executed = paths.NOTEBOOKS / "01_download_data.ipynb", tmp_path / "01.ipynb"
    given = {"dataset": "upol", "mirror": server.url}

    failure = kernel.execute(notebook, executed, given | {"download": "false"})
    assert "irislib data download upol" in str(failure) and server.requests == []

    assert kernel.execute(notebook, executed, given | {"download": True}) is None
    assert server.requests == list(range(8)) and len(stored(store)) == 384
    assert "Whole: **True**. Verified: **False**." in executed.read_text(encoding="utf-8")


def test_a_download_gives_the_whole_set(server, store, capsys):
    assert acquire.download("upol", server.url).whole
    advice = catalogue().set_index("name")["how to get it"]
    assert not advice["upol"] and "irislib data add mmu" in advice["mmu"]
    assert len(load_dataset("upol")) == len(stored(store)) == 384
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("fault", ["cut", "cut, with no length", "web page", "not found"])
def test_a_broken_download_leaves_no_set_and_resumes(fault, server):
    server.fault = fault
    with pytest.raises(DatasetError, match=r"iris17_24\.zip.*irislib data add upol"):
        acquire.download("upol", server.url)
    assert present() == []
    server.fault = None
    assert acquire.download("upol", server.url).whole
    assert server.requests == [0, 1, 2, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize("listens", [False, True], ids=["refused", "silent"])
def test_without_a_connection_the_error_says_how_to_add_by_hand(listens, monkeypatch):
    monkeypatch.setattr(acquire, "_CONNECT_AND_READ_SECONDS", (0.1, 0.1))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if listens:
            deaf.listen()
        with pytest.raises(DatasetError, match=r"no connection.*irislib data add upol"):
            acquire.download("upol", f"http://127.0.0.1:{deaf.getsockname()[1]}")


def test_a_set_with_no_open_download_names_its_owners():
    with pytest.raises(DatasetError, match="Ask the owners"):
        acquire.download("mmu")
