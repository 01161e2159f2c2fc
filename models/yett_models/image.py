"""Records that are images: their shape, and the names of their pixels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from numbers import Integral
from typing import Any, Self

from yett_models.codes import MAX_RECORD_CODES
from yett_models.errors import DataError, ModelError

# Height, width and channels. Values lie in that order, so flattening moves nothing.
Shape = tuple[int, int, int]

_MOST_COLOURS = 4
_PIXEL_NAME = re.compile(r"pixel_r(\d+)c(\d+)(?:k(\d+))?")


@dataclass(frozen=True)
class Image:
    """`brightest` is about the greatest pixel that the model was made for, if that is known."""

    shape: Shape
    brightest: float | None = None

    def __str__(self) -> str:
        return sides(self.shape if self.shape[2] > 1 else self.shape[:2])

    @classmethod
    def from_json(cls, stored: dict[str, Any], features: int) -> Self:
        shape, brightest = parse_shape(stored["shape"]), stored["brightest"]
        if prod(shape) != features:
            raise ModelError(f"{features:,} features are not an image of {sides(shape)}")
        return cls(shape, None if brightest is None else float(brightest))


def sides(sizes: Sequence[int]) -> str:
    return "x".join(map(str, sizes))


def image_shape(sizes: Sequence[int]) -> Shape | None:
    """Of the image in an array of these sizes, or None if it is a plain row of numbers."""
    if sum(size > 1 for size in sizes) < 2:
        return None
    if len(sizes) == 3 and sizes[0] == 1 and sizes[2] > _MOST_COLOURS:
        sizes = sizes[1:]  # one channel, put first
    height, width, channels = (*sizes, 1)[:3]
    return height, width, channels


def parse_shape(given: str | Sequence[int]) -> Shape:
    """From text such as `28x28` or `16x16x3`, or from those numbers."""
    sizes: Sequence[object] = given if isinstance(given, Sequence) else ()
    if isinstance(given, str):
        words = re.split(r"\s*[x\u00d7,]\s*", given.strip(" ()").lower())
        sizes = [int(word) if word.isdecimal() and len(word) < 10 else 0 for word in words]
    whole = [int(size) for size in sizes if isinstance(size, Integral) and int(size) > 0]
    if len(whole) != len(sizes) or len(whole) not in (2, 3):
        raise DataError(f"{given!r} is not an image's shape, such as 28x28 or 16x16x3")
    check_pixels("the shape", whole)
    height, width, channels = (*whole, 1)[:3]
    return height, width, channels


def check_pixels(source: str, sizes: Sequence[int]) -> None:
    if prod(sizes) > MAX_RECORD_CODES:
        raise DataError(
            f"{source} has images of {sides(sizes)}, which is {prod(sizes):,} values, and a record "
            f"holds {MAX_RECORD_CODES:,}; make the images smaller"
        )


def pixel_names(shape: Shape) -> list[str]:
    """By row, column and, if there are several, channel. Each counts from 1."""
    places = product(*(range(1, size + 1) for size in shape))
    return [f"pixel_r{r}c{c}" + f"k{k}" * (shape[2] > 1) for r, c, k in places]


def named_shape(names: Sequence[str]) -> Shape | None:
    """Invert `pixel_names`."""
    last = _PIXEL_NAME.fullmatch(names[-1])
    if last is None:
        return None
    height, width, channels = (int(size or 1) for size in last.groups())
    return (height, width, channels) if height * width * channels == len(names) else None
