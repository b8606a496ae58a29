"""Makes a picture fit to show a model."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from threading import Lock
from typing import TYPE_CHECKING

from agents.base.results import Picture
from console.errors import Refusal

if TYPE_CHECKING:
    from PIL.Image import Image

FORMATS = ("JPEG", "PNG", "GIF", "WEBP")
MAX_FILE_BYTES = 20 * 2**20
MAX_PIXELS = 64_000_000
MAX_SENT_BYTES = 2**20
MAX_SENT_SIDE = 1568
TOO_MANY_PIXELS = f"The picture has over {MAX_PIXELS // 10**6} million pixels. Scale it down first."

_decoding = Lock()  # One picture can take hundreds of megabytes, and a worker has many threads.


def prepare(data: bytes) -> tuple[Picture, str]:
    """Return a picture that a model accepts, and a phrase about it. A small, still one is left as it is."""
    with _opened(data) as image:
        return _fitted(image, data)


def to_jpeg(data: bytes) -> tuple[bytes, tuple[int, int]]:
    """Return a picture as a small, upright JPEG, and its size. No metadata, such as a place, is kept."""
    if len(data) > MAX_FILE_BYTES:
        raise Refusal(f"The picture is over {MAX_FILE_BYTES >> 20} MB. Use a smaller copy.")
    with _opened(data) as image:
        return _reduced(image)


@contextmanager
def _opened(data: bytes) -> Iterator["Image"]:
    """Open a picture of a bounded size. Whatever goes wrong while it is open raises `Refusal`."""
    from PIL import Image

    try:
        with _decoding, Image.open(BytesIO(data), formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Refusal(TOO_MANY_PIXELS)
            yield image
    except Refusal:
        raise
    except Image.DecompressionBombError:
        raise Refusal(TOO_MANY_PIXELS) from None
    except Exception:  # Pillow's decoders raise many kinds.
        raise Refusal(
            "The picture is damaged, or is not a jpg, png, gif or webp. Try another copy."
        ) from None


def _fitted(image: "Image", data: bytes) -> tuple[Picture, str]:
    words = f"a picture of {image.width} × {image.height} pixels"
    has_frames = getattr(image, "is_animated", False)  # OpenAI takes no animation.
    if len(data) <= MAX_SENT_BYTES and max(image.size) <= MAX_SENT_SIDE and not has_frames:
        image.load()  # Only decoding shows damage.
        return _picture(str(image.format), data), words
    data, (width, height) = _reduced(image)
    words += f", reduced to {width} × {height}{' and to its first frame' * has_frames}"
    return _picture("JPEG", data), words


def _reduced(image: "Image") -> tuple[bytes, tuple[int, int]]:
    flat = _flattened(image)
    while len(data := _jpeg(flat)) > MAX_SENT_BYTES:
        flat.thumbnail((max(flat.size) * 3 // 4,) * 2)
    return data, flat.size


def _flattened(image: "Image") -> "Image":
    """Scale a picture down, turn it upright, and put it on white."""
    from PIL import Image, ImageOps

    if image.mode == "I;16":  # Converting would clip its greys.
        image = image.point(lambda grey: grey / 257)
    if image.mode != "RGB":
        image = image.convert("RGBA")
    image.thumbnail((MAX_SENT_SIDE, MAX_SENT_SIDE))
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")


def _jpeg(image: "Image") -> bytes:
    image.save(file := BytesIO(), "JPEG", quality=85)
    return file.getvalue()


def _picture(kind: str, data: bytes) -> Picture:
    return Picture(media_type=f"image/{kind.lower()}", base64=b64encode(data).decode())
