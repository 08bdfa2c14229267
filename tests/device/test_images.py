import contextlib
import io
import os
import struct
import tracemalloc
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from foveal.device.images import MAX_BYTES, decode_image, list_images, printable, read_image
from foveal.engine.errors import FovealError

pytestmark = pytest.mark.filterwarnings(r"ignore:::PIL\..*")  # pytest undoes the product's own filter

RGB = np.full((48, 64, 3), 255, np.uint8)
RGB[:16, :16], RGB[:16, 48:], RGB[32:, 16:48] = (255, 0, 0), (0, 0, 255), (0, 0, 0)
BGR = RGB[..., ::-1]
GREY = cv2.cvtColor(RGB, cv2.COLOR_RGB2GRAY)
PHOTO = Image.fromarray(RGB)
BEST = {"JPEG": {"quality": 100, "subsampling": 0}, "WEBP": {"lossless": True, "exact": True}}
SRGB_POINTS = 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000
FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM"]


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **BEST.get(kind, {}), **options)
    return file.getvalue()


def assert_reads_as(data, expected):
    pixels = decode_image(data, "photo")
    expected = expected if expected.ndim == 3 else np.dstack([expected] * 3)
    assert (pixels.shape, pixels.dtype) == (expected.shape, np.uint8)
    assert pixels.flags.c_contiguous and pixels.flags.writeable
    assert abs(pixels.astype(int) - expected).max() <= 3


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_in_colour_and_grey(kind):
    assert_reads_as(saved(PHOTO, kind), BGR)
    assert_reads_as(saved(Image.fromarray(GREY), kind), GREY)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("JPEG", "CMYK"), ("TIFF", "CMYK"), ("PNG", "P"), ("TIFF", "P"), ("BMP", "P"), ("PNG", "RGBA")],
)
def test_other_colour_modes(kind, mode):
    assert_reads_as(saved(PHOTO.convert(mode), kind), BGR)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP", "PPM"])
def test_one_bit(kind):
    assert_reads_as(saved(Image.fromarray(GREY > 128), kind), (GREY > 128) * 255)


def test_progressive_jpeg_with_a_trailer_like_a_motion_photo():
    assert_reads_as(saved(PHOTO, "JPEG", progressive=True) + b"\0\0\0\x18ftypmp42" * 9, BGR)


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "GIF", "TIFF"])
def test_the_first_of_several_frames(kind):
    assert_reads_as(saved(PHOTO, kind, save_all=True, append_images=[ImageOps.invert(PHOTO)]), BGR)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_exif_orientation(kind, orientation):
    image = PHOTO.copy()
    exif = image.getexif()
    exif[0x0112], exif.endian = orientation, "<>"[orientation % 2]
    image.info["exif"] = exif.tobytes()
    assert_reads_as(saved(PHOTO, kind, exif=exif), np.asarray(ImageOps.exif_transpose(image))[..., ::-1])


def test_a_turned_16_bit_tiff(tmp_path):
    data = cv2.imencode(".tiff", BGR.astype(np.uint16) * 257)[1].tobytes()
    planar = struct.pack("<HHIH", 284, 3, 1, 1)  # an entry that only repeats its default makes room
    assert planar in data
    assert_reads_as(data.replace(planar, struct.pack("<HHIH", 274, 3, 1, 6)), np.rot90(BGR, -1))


def test_16_bit_planes_are_refused_and_not_misread():
    data = cv2.imencode(".tiff", BGR.astype(np.uint16), (cv2.IMWRITE_TIFF_COMPRESSION, 1))[1].tobytes()
    with pytest.raises(FovealError, match="16-bit colour planes are not read"):
        decode_image(data.replace(*(struct.pack("<HHIH", 284, 3, 1, planar) for planar in (1, 2))), "photo")


def test_a_jpeg_with_padding_between_its_segments():
    data = saved(PHOTO, "JPEG")
    assert_reads_as(data[:20] + b"padding" + data[20:], BGR)


def test_exif_after_other_metadata_and_damaged_exif():
    exif = Image.Exif()
    exif[0x0112] = 6
    data = saved(PHOTO, "JPEG", exif=exif)
    assert_reads_as(data[:2] + b"\xff\xe1\x00\x08<xmp/>" + data[2:], np.rot90(BGR, -1))
    assert_reads_as(saved(PHOTO, "JPEG", exif=b"Exif\0\0II*\0\xff\xff\xff\xff"), BGR)


@pytest.mark.parametrize("white", [255, 1023, 4095, 65535])
@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_16_bit_at_the_depth_in_use(suffix, white):
    for clean in (GREY, BGR):
        assert_reads_as(
            cv2.imencode(suffix, (clean * (white / 255)).round().astype(np.uint16))[1].tobytes(), clean
        )


def test_floating_point_tiff():
    assert_reads_as(saved(Image.fromarray(GREY / np.float32(255)), "TIFF"), GREY)


@pytest.mark.parametrize(("ink", "ground"), [(0, 255), (255, 0)])
@pytest.mark.parametrize(
    ("kind", "mode"), [("PNG", "RGBA"), ("PNG", "LA"), ("WEBP", "RGBA"), ("TIFF", "RGBA")]
)
def test_a_shape_on_a_clear_ground_stays_visible(kind, mode, ink, ground):
    image = Image.new("L", PHOTO.size, ink).convert(mode)
    alpha = np.uint8(GREY == 0) * 255
    alpha[31, 16:48] = 102
    image.putalpha(Image.fromarray(alpha))
    assert_reads_as(saved(image, kind), ground + (ink - ground) * (alpha / 255))


@pytest.mark.parametrize(("kind", "mode"), [("PNG", "L"), ("PNG", "P"), ("PNG", "RGB"), ("GIF", "P")])
def test_one_clear_colour(kind, mode):
    image = Image.fromarray(np.uint8(GREY != 0) * 9).convert(mode)
    data = saved(image, kind, transparency=image.getpixel((0, 0)))
    assert_reads_as(data, (GREY != 0) * 255)


def test_black_and_white_shapes_on_a_clear_ground_both_stay_visible():
    pixels = np.zeros((40, 80, 4), np.uint8)
    pixels[10:30, 10:30], pixels[10:30, 50:70] = (0, 0, 0, 255), 255
    read = decode_image(saved(Image.fromarray(pixels), "PNG"), "photo")
    assert read[20, [20, 40, 60], 0].tolist() == [0, 128, 255]


def test_png_exif_that_follows_the_pixels():
    exif = Image.Exif()
    exif[0x0112] = 6
    data = saved(PHOTO, "PNG")
    assert_reads_as(data[:-12] + chunk(b"eXIf", exif.tobytes()[6:]) + data[-12:], np.rot90(BGR, -1))


def test_a_png_with_megabytes_of_an_editors_history():
    data, history = saved(PHOTO, "PNG"), zlib.compress(b"<rdf:li>xmp.did</rdf:li>" * 200_000)
    assert_reads_as(data[:33] + chunk(b"zTXt", b"xmp\0\0" + history) + data[33:], BGR)


def test_a_12_bit_png_with_a_colour_profile():
    data = cv2.imencode(".png", (BGR * (4095 / 255)).astype(np.uint16))[1].tobytes()
    assert_reads_as(data[:33] + chunk(b"cHRM", struct.pack(">8I", *SRGB_POINTS)) + data[33:], BGR)


@pytest.mark.parametrize("place", [33, -12])
@pytest.mark.parametrize(
    "odd",
    [
        chunk(b"iCCP", b"sRGB\0\0junk"),
        chunk(b"tIME", bytes(7)),
        chunk(b"pHYs", b"\0"),
        chunk(b"gAMA", struct.pack(">I", 45455)) * 2,
        chunk(b"tEXt", b"transparency\0none"),
        chunk(b"tEXt", b"Title\0door")[:-1] + b"?",
        chunk(b"acTL", struct.pack(">II", 2, 0)),
    ],
    ids=lambda odd: odd[4:8].decode(),
)
def test_odd_png_metadata_is_passed_over_in_silence(odd, place, capfd):
    data = saved(PHOTO, "PNG")
    assert_reads_as(data[:place] + odd + data[place:], BGR)
    assert capfd.readouterr() == ("", "")


def test_an_animated_png_gives_the_still_that_it_holds():
    frames = [ImageOps.invert(PHOTO), ImageOps.flip(PHOTO)]
    assert_reads_as(saved(PHOTO, "PNG", save_all=True, append_images=frames, default_image=True), BGR)


@pytest.mark.parametrize(
    ("marker", "body"),
    [(0xE0, b"JFIF\0"), (0xE2, b"ICC_PROFILE\0"), (0xED, b"Photoshop 3.0\08BIM\4\4"), (0xEE, b"Adobe")],
)
def test_a_jpeg_with_a_short_segment_of_metadata(marker, body):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = saved(PHOTO, "JPEG", exif=exif)
    segment = struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body
    assert_reads_as(data[:2] + segment + data[2:], np.rot90(BGR, -1))


@pytest.mark.parametrize(
    "name", ["IMG.JPG", "写真 1.png", "a:b #1?.jpeg", "no suffix", os.fsdecode(b"caf\xe9\n.png")]
)
def test_any_file_name(tmp_path, name):
    (tmp_path / name).write_bytes(saved(PHOTO, "PNG"))
    assert np.array_equal(read_image(tmp_path / name), BGR)
    assert b"\n" not in printable(tmp_path / name).encode()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "the file is empty"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC images are not read"),
        (b"\0\0\0\x1cftypavif\0\0\0\0avifmif1", "AVIF images are not read"),
        (b"<html>Not found</html>", "not a JPEG"),
    ],
)
def test_other_files_are_refused_by_name(data, cause):
    with pytest.raises(FovealError, match=f"^a.jpg: {cause}"):
        decode_image(data, "a.jpg")


def test_a_missing_file(tmp_path):
    with pytest.raises(FovealError, match=r"gone\.jpg: No such file"):
        read_image(tmp_path / "gone.jpg")


@pytest.mark.parametrize("share", [0.2, 0.6, 0.95])
@pytest.mark.parametrize("kind", FORMATS)
def test_a_truncated_file_is_refused_and_nothing_else_is_printed(kind, share, capfd):
    data = saved(Image.fromarray(np.random.default_rng(0).integers(0, 255, RGB.shape, np.uint8)), kind)
    with pytest.raises(FovealError, match=r"^photo: the image is damaged or cut short$"):
        decode_image(data[: int(len(data) * share)], "photo")
    assert capfd.readouterr() == ("", "")


def test_a_png_without_its_last_byte_is_refused_in_silence(capfd):
    with pytest.raises(FovealError, match="cut short"):
        decode_image(saved(PHOTO, "PNG")[:-1], "photo")
    assert capfd.readouterr() == ("", "")


def claiming(kind, side):
    """A small file whose header claims a huge image."""
    data = saved(PHOTO, kind)
    if kind == "PNG":
        return data[:8] + chunk(b"IHDR", struct.pack(">II", side, side) + data[24:29]) + data[33:]
    layout, size = {"JPEG": (">HH", (48, 64)), "BMP": ("<II", (64, 48)), "GIF": ("<HH", (64, 48))}[kind]
    return data.replace(struct.pack(layout, *size), struct.pack(layout, side, side))


@pytest.mark.parametrize("side", [11_000, 60_000])
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "GIF"])
def test_too_many_pixels_are_refused_before_decoding(kind, side):
    data = claiming(kind, side)
    tracemalloc.start()
    try:
        with pytest.raises(FovealError, match="limit of 120 megapixels"):
            decode_image(data, "photo")
        assert tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()


def test_too_large_a_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.png").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(FovealError, match="limit of 256 MB"):
        read_image(tmp_path / "huge.png")


@settings(max_examples=300)
@given(st.sampled_from(FORMATS), st.dictionaries(st.integers(2, 200), st.integers(0, 255), max_size=4))
def test_damage_gives_an_image_or_one_clear_error(kind, changes):
    data = bytearray(saved(PHOTO, kind))
    for place, value in changes.items():
        data[place % len(data)] = value
    with contextlib.suppress(FovealError):
        pixels = decode_image(bytes(data), "photo")
        assert (pixels.dtype, pixels.shape[2]) == (np.uint8, 3)


def test_folders_are_listed_in_natural_order_without_litter(tmp_path):
    images = ["1.jpg", "2.PNG", "10.jpg", "Door 9.webp", "door 10.heic", "door 100.tiff", "x²3.jpg"]
    for name in [*images, ".DS_Store", "._1.jpg", "Thumbs.db", "notes.txt", "jpg", "desktop.ini"]:
        (tmp_path / name).touch()
    (tmp_path / "old.jpg").mkdir()
    listed = list_images([tmp_path, tmp_path / "notes.txt"])
    assert [path.name for path in listed] == [*images, "notes.txt"]


def test_a_folder_with_no_images(tmp_path):
    with pytest.raises(FovealError, match="no images in this folder"):
        list_images([tmp_path])
