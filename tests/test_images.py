"""Every way of saving a picture reads back as the clean file does."""

import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageCms
import pytest
import tifffile

import irislib
from irislib.datasets.synthetic import render
from irislib.images import luminance, read_image, red_channel

RGB = render(1, 1)[0]
GREY = RGB[..., 0]


def save(pixels, path, mode=None, **options):
    picture = PIL.Image.fromarray(pixels)
    (picture.convert(mode) if mode else picture).save(path, **options)
    return path


def png(path, width, height, depth, colour_type, rows):
    """A PNG put together from its specification, since Pillow writes no 16-bit colour."""

    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows))
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    return path


@pytest.mark.parametrize("clean", [GREY, RGB], ids=["grey", "colour"])
@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("a.bmp", None),
        ("a.PNG", None),
        ("a.tif", None),
        ("a.bmp", "RGB"),
        ("a.png", "RGBA"),
        ("a.tiff", "RGBA"),
        ("a.tif", "CMYK"),
    ],
)
def test_lossless_files_give_the_same_pixels(clean, name, mode, tmp_path):
    image = read_image(save(clean, tmp_path / name, mode))
    assert image.dtype == np.uint8
    assert image.flags.writeable
    np.testing.assert_array_equal(image, clean)


@pytest.mark.parametrize("mode", ["P", "LA"])
def test_grey_with_a_palette_or_alpha_is_grey(mode, tmp_path):
    np.testing.assert_array_equal(read_image(save(GREY, tmp_path / "a.png", mode)), GREY)


def test_a_palette_gives_its_colours_and_not_their_numbers(tmp_path):
    picture = PIL.Image.fromarray(np.uint8([[0, 1]]))
    picture.putpalette([200, 10, 10, 5, 6, 7])
    picture.save(tmp_path / "a.png", transparency=b"\x80\xff")
    assert read_image(tmp_path / "a.png").tolist() == [[[200, 10, 10], [5, 6, 7]]]


@pytest.mark.parametrize("scale", [1, 4, 16, 4095 / 255, 60, 64, 256, 257])
@pytest.mark.parametrize("clean", [GREY, RGB], ids=["grey", "colour"])
def test_deep_files_give_the_same_pixels(clean, scale, tmp_path):
    deep = np.rint(clean * float(scale)).astype(np.uint16)
    rows = [row.astype(">u2").tobytes() for row in deep]
    files = [png(tmp_path / "a.png", *deep.shape[1::-1], 16, 2 if deep.ndim == 3 else 0, rows)]
    for number, options in enumerate([{}, {"byteorder": ">"}, {"compression": "zlib"}]):
        files.append(tmp_path / f"{number}.tif")
        tifffile.imwrite(files[-1], deep, **options)
    for file in files:
        np.testing.assert_array_equal(read_image(file), clean, file.name)


def test_floating_point_tiff(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.float32(GREY / 255))
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), GREY)


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg"])
@pytest.mark.parametrize("clean", [GREY, RGB], ids=["grey", "colour"])
@pytest.mark.parametrize(
    ("orientation", "store"),
    [
        (2, np.fliplr),
        (3, lambda upright: np.rot90(upright, 2)),
        (6, np.rot90),
        (8, lambda upright: np.rot90(upright, -1)),
    ],
)
def test_exif_orientation_is_applied(clean, suffix, orientation, store, tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    image = read_image(save(store(clean), tmp_path / f"a.{suffix}", exif=exif))
    assert np.abs(image.astype(int) - clean).mean() <= (5 if suffix == "jpg" else 0)


def test_cmyk_jpeg_2000_has_its_colours_or_is_refused(tmp_path):
    assert np.array_equal(read_image(save(RGB, tmp_path / "a.jp2", "CMYK")), RGB)
    inks = np.array(PIL.Image.fromarray(RGB).convert("CMYK"), np.uint16) * 257
    (tmp_path / "a.jp2").write_bytes(imagecodecs.jpeg2k_encode(inks, colorspace="CMYK"))
    with pytest.raises(irislib.ImageError, match="8-bit CMYK"):
        read_image(tmp_path / "a.jp2")


def test_jpeg_2000_is_read_only_if_its_colours_are_known(tmp_path):
    def marked(mode, colours):
        content = save(RGB, tmp_path / "a.jp2", mode).read_bytes()
        start, box = content.index(b"colr") - 4, content.index(b"jp2h") - 4
        new = struct.pack(">I", 8 + len(colours)) + b"colr" + colours
        size = struct.pack(">I", struct.unpack_from(">I", content, box)[0] + len(new) - 15)
        parts = content[:box], size, content[box + 4 : start], new, content[start + 15 :]
        (tmp_path / "a.jp2").write_bytes(b"".join(parts))
        return tmp_path / "a.jp2"

    profile = b"\2\0\0" + PIL.ImageCms.ImageCmsProfile(PIL.ImageCms.createProfile("sRGB")).tobytes()
    assert np.array_equal(read_image(marked("RGB", profile)), RGB)
    assert np.array_equal(read_image(save(RGB, tmp_path / "a.j2k", "RGBA")), RGB)
    for mode, colours in [
        ("CMYK", profile.replace(b"RGB ", b"CMYK")),
        ("RGB", b"\1\0\0\0\0\0\x0b"),
    ]:
        with pytest.raises(irislib.ImageError, match=r"a\.jp2 cannot be read"):
            read_image(marked(mode, colours))
    with pytest.raises(irislib.ImageError, match="not marked as grey, RGB"):
        read_image(save(RGB, tmp_path / "a.j2k", "CMYK"))


def test_cmyk_jpeg_is_not_inverted(tmp_path):
    image = read_image(save(RGB, tmp_path / "a.jpg", "CMYK", quality=95))
    assert np.abs(image.astype(int) - RGB).mean() < 3


def test_a_24_megapixel_photograph_gives_the_same_circles(tmp_path):
    photograph = PIL.Image.fromarray(RGB).resize((5760, 4320), PIL.Image.Resampling.BILINEAR)
    photograph.save(tmp_path / "a.jpg")
    scale = 5760 / RGB.shape[1]
    small, large = irislib.segment(RGB), irislib.segment(read_image(tmp_path / "a.jpg"))
    np.testing.assert_allclose(np.divide(large.pupil, scale), small.pupil, atol=2)
    np.testing.assert_allclose(np.divide(large.limbus, scale), small.limbus, atol=2)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("side", [10_001, 60_000])
def test_a_huge_image_is_refused_from_its_header(side, tmp_path):
    with pytest.raises(irislib.ImageError, match=r"huge\.png has more than 100 megapixels"):
        read_image(png(tmp_path / "huge.png", side, side, 8, 0, rows=[]))


@pytest.mark.parametrize("suffix", ["bmp", "png", "jpg", "tif", "webp", "ppm", "jp2"])
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("share", [0, 0.001, 0.5])
def test_a_truncated_file_is_named(suffix, share, tmp_path):
    path = save(RGB, tmp_path / f"cut.{suffix}")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(irislib.ImageError, match=f"cut.{suffix}"):
        read_image(path)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", ["bmp", "png", "jpg", "tif"])
def test_a_damaged_header_gives_an_image_or_an_image_error(suffix, tmp_path):
    path = save(RGB[:16, :16], tmp_path / f"a.{suffix}")
    clean, random, refused = np.fromfile(path, np.uint8), np.random.default_rng(0), 0
    for _ in range(100):
        damaged = clean.copy()
        damaged[random.integers(200, size=2)] = random.integers(256, size=2)
        damaged.tofile(path)
        try:
            assert read_image(path).dtype == np.uint8
        except irislib.ImageError:
            refused += 1
    assert refused


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    for path in (tmp_path / "absent.png", tmp_path):
        with pytest.raises(irislib.ImageError, match=path.name):
            read_image(path)


def test_grey_conversions():
    assert np.abs(luminance(RGB) - RGB @ [0.299, 0.587, 0.114]).max() <= 0.51
    np.testing.assert_array_equal(red_channel(RGB), RGB[..., 0])
    assert luminance(GREY) is GREY
    assert red_channel(GREY) is GREY


@pytest.mark.parametrize("step", [16, 257])
@pytest.mark.parametrize("byteorder", "<>")
def test_a_deep_tiff_stored_channel_by_channel(step, byteorder, tmp_path):
    planes = np.moveaxis(RGB, 2, 0).astype(np.uint16) * step
    layout = {"photometric": "rgb", "planarconfig": "separate", "byteorder": byteorder}
    tifffile.imwrite(tmp_path / "a.tif", planes, **layout)
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), RGB)


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_a_tiff_in_which_zero_is_white(depth, tmp_path):
    negative = (255 - GREY).astype(depth) * (np.iinfo(depth).max // 255)
    tifffile.imwrite(tmp_path / "a.tif", negative, photometric="miniswhite")
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), GREY)


def test_a_path_may_start_at_home(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    save(GREY, tmp_path / "a.png")
    np.testing.assert_array_equal(read_image("~/a.png"), GREY)


TWELVE, UNIT = GREY.astype(np.uint16) * 16, np.float32(GREY / 255)
SWAPPED = {"byteorder": ">", "compression": "zlib"}


def with_corner(pixels, value):
    changed = pixels.copy()
    changed[0, 0] = value
    return changed


@pytest.mark.parametrize(
    ("pixels", "options"),
    [
        (with_corner(UNIT, 1.002), {}),
        (with_corner(UNIT, np.nan), {}),
        (with_corner(TWELVE, 65535), {}),
        (GREY / 255, {}),
        (2 * UNIT - 1, {}),
        (np.float32(GREY), {}),
        (UNIT, SWAPPED),
        (TWELVE.astype(np.int16), SWAPPED),
        ((GREY.astype(int) * 257 - 32768).astype(np.int16), {}),
        (TWELVE, {"compression": "lzw", "tile": (64, 64), "bigtiff": True}),
        (np.stack([TWELVE] * 3), {"photometric": "rgb", "planarconfig": "separate", **SWAPPED}),
        (np.rot90(TWELVE), {"extratags": [(274, "H", 1, 6)]}),
    ],
)
def test_scientific_tiffs_give_the_same_pixels(pixels, options, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif").flat[1:], GREY.flat[1:])


@pytest.mark.parametrize("clean", [GREY, RGB], ids=["grey", "colour"])
def test_other_formats_give_the_same_pixels(clean, tmp_path):
    for suffix in ("webp", "pnm", "jp2"):
        save(clean, tmp_path / f"a.{suffix}", lossless=True)
    deep = clean.astype(np.uint16) * 16
    header = f"P{3 + clean.ndim}\n# a camera\n{deep.shape[1]} {deep.shape[0]}\n65535\n"
    (tmp_path / "deep.pnm").write_bytes(header.encode() + deep.astype(">u2").tobytes())
    (tmp_path / "deep.jp2").write_bytes(imagecodecs.jpeg2k_encode(deep, reversible=True))
    with_alpha = np.dstack([deep, np.full(GREY.shape, 65535, np.uint16)])
    (tmp_path / "alpha.png").write_bytes(imagecodecs.png_encode(with_alpha))
    for file in tmp_path.iterdir():
        np.testing.assert_array_equal(read_image(file), clean, file.name)


def test_a_phones_heic_is_read_upright():
    image = read_image(Path(__file__).parent / "samples" / "red-above-blue-turned.heic")
    assert image.shape == (96, 64, 3)
    np.testing.assert_allclose(image[[10, 85], 32], [[200, 0, 0], [0, 0, 200]], atol=5)


def test_an_odd_exif_tag_does_not_matter(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112], exif[0x0131] = 6, "2"
    # The text moves from the tag for the software to that for the resolution's unit.
    odd = exif.tobytes().replace(b"\x01\x31\x00\x02", b"\x01\x28\x00\x02")
    assert odd != exif.tobytes()
    image = read_image(save(np.rot90(GREY), tmp_path / "a.jpg", exif=odd, quality=98))
    assert np.abs(image.astype(int) - GREY).mean() < 2


def test_one_camera_gets_one_gain_even_in_a_subset(tmp_path):
    for name, scale in {"a/dim.png": 64, "b/bright.png": 256, "c/other-camera.png": 16}.items():
        (tmp_path / name).parent.mkdir()
        save(GREY.astype(np.uint16) * scale, tmp_path / name)
    for _ in ("found", "remembered"):
        data = irislib.load_dataset(tmp_path)
        np.testing.assert_array_equal(data.subset([0]).image(0), GREY // 4)
        np.testing.assert_array_equal([data.image(1), data.image(2)], [GREY, GREY])
