"""Sets a file's metadata aside. Pillow refuses a whole picture for a flaw there, and libpng prints it."""

import io

JPEG, PNG = b"\xff\xd8\xff", b"\x89PNG\r\n\x1a\n"
PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")


def split_png(data: bytes) -> tuple[bytes, bytes]:
    """The picture alone, and its EXIF."""
    from PIL.PngImagePlugin import ChunkStream

    file, view, start = io.BytesIO(data), memoryview(data), len(PNG)
    chunks, kept, kind, exif = ChunkStream(file), [view[:start]], b"", b""
    while kind != b"IEND":
        file.seek(start)
        kind, body, length = chunks.read()
        if (end := body + length + 4) > len(data):
            raise EOFError
        if kind in PIXEL_CHUNKS:
            kept.append(view[start:end])
        elif kind == b"eXIf":
            exif = data[body : body + length]
        start = end
    return b"".join(kept), exif


def split_jpeg(data: bytes) -> tuple[bytes, bytes]:
    """The picture without its leading APP and comment segments, and its EXIF."""
    start, exif = 2, b""
    while data[start] == 0xFF and 0xE0 <= data[start + 1] < 0xFF:
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        if not exif and data.startswith(b"Exif", start + 4):
            exif = data[start + 4 : end]
        start = end
    return JPEG + b"\xfe\0\2" + data[start:], exif  # after an empty comment, Pillow passes over padding
