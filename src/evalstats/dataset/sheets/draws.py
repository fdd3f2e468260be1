"""How a sheet's rows were drawn, as its `drawn` column records it, and the weights that make up for an uneven draw."""

import base64
import hashlib
import re
import struct
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalstats.base.arrays import Floats
from evalstats.base.errors import InputError
from evalstats.matching.labels import Labeller
from evalstats.model.filters import Filter
from evalstats.model.statuses import is_not_found

VERSION = 1
RANDOM, BY_JUDGE, AGAIN, PICKED = "random", "by-judge", "again", "picked"
# Two zero bytes, which show that the code belongs to the id, and then the four numbers of a `Draw`.
_CODE = struct.Struct(">HIIIH")
_CELL = re.compile(r"(?s)v(?P<version>[0-9]{1,9}) (?P<how>.+?)(?: #(?P<code>[A-Z2-7]{26}))?")


@dataclass(frozen=True)
class Draw:
    """How one row came to be in a sheet."""

    # RANDOM, BY_JUDGE, "by COLUMN", AGAIN for a new reply to an item of an earlier draw, or PICKED by a person.
    how: str
    # A checksum of its stratum's name, and how many of the file's rows that stratum has.
    stratum: int = 0
    stratum_size: int = 0
    # How many of the file's rows have its input.
    repeats: int = 1
    # A checksum of the --where that it was drawn under.
    where: int = 0

    @property
    def is_uneven(self) -> bool:
        return self.how not in (RANDOM, AGAIN, PICKED) or self.repeats > 1

    def cell(self, item: str) -> str:
        """The numbers are scrambled with the id, or graders could tell the judge's rare verdict from its common one.

        >>> Draw.in_cell(Draw("by topic", 7, 900).cell("q1"), "q1").stratum_size
        900
        """
        code = _scrambled(_CODE.pack(0, self.stratum, self.stratum_size, self.repeats, self.where), item)
        return f"v{VERSION} {self.how} #{base64.b32encode(code).decode().rstrip('=')}"

    @classmethod
    def in_cell(cls, text: str, item: str) -> "Draw":
        parts = _CELL.fullmatch(text)
        if parts and int(parts["version"]) > VERSION:
            cause = f"the sheet has format version {parts['version']}, and this evalstats reads up to {VERSION}"
            raise InputError(cause, "Upgrade evalstats.")
        if parts and parts["how"] == PICKED:
            return cls(PICKED)
        if parts and parts["code"]:
            check, *numbers = _CODE.unpack(_scrambled(base64.b32decode(f"{parts['code']}======"), item))
            if not check:
                return cls(parts["how"], *numbers)
        remedy = "Restore it and the id from the sheet as it was drawn. In a row that you added, leave it empty."
        raise InputError("the cell under drawn is not what evalstats wrote for this id", remedy)


def _scrambled(code: bytes, item: str) -> bytes:
    mask = hashlib.blake2b(item.encode(errors="replace"), digest_size=len(code)).digest()
    return bytes(byte ^ masking for byte, masking in zip(code, mask, strict=True))


def grade_key(labeller: Labeller, answer: Any) -> str | None:
    """A judge's answer as the strata of a draw go by it; None where there is none."""
    found = labeller.answer(answer)
    return None if found is None or is_not_found(found) else labeller.without_wrapper(found)


def checksum_of_stratum(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace"))


def checksum_of_where(conditions: Iterable[Filter]) -> int:
    """0 for none."""
    text = "\n".join(sorted(map(str, conditions)))
    return 1 + zlib.crc32(text.encode(errors="replace")) % 0xFFFF if text else 0


def rows_drawn_from(draws: Iterable[Draw]) -> int:
    """A later draw may be from a file that has grown."""
    sizes = sorted((draw.stratum_size, draw.stratum) for draw in draws)
    return sum({stratum: size for size, stratum in sizes}.values())


def weights_of(draws: Sequence[Draw], size: int) -> Floats:
    """How many of a stratum's `size` rows each of these stands for.

    Every row had the same chance, and an input was drawn if any of its rows was. That chance is taken to be the one
    with which the weights add up to `size`, which also allows for several sheets and for unfinished ones.

    >>> weights_of([Draw(RANDOM), Draw(RANDOM)], 10).round(6).tolist()
    [5.0, 5.0]
    """
    from scipy.optimize import brentq

    repeats = np.array([draw.repeats for draw in draws], dtype=float)

    def weights(chance: float) -> Floats:
        return np.asarray(repeats / (1 - (1 - chance) ** repeats))

    if repeats.sum() >= size:
        return repeats
    return weights(brentq(lambda chance: weights(chance).sum() - size, 0.5 / size, 1.0))
