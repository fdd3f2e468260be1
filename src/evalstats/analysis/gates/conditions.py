"""A gate's condition, read from what the user wrote."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from evalstats.base.errors import InputError, suggestion
from evalstats.base.names import fits_pattern
from evalstats.base.numbers import inequality_in, satisfies
from evalstats.base.wording import listed
from evalstats.model.metric import names_meant

_SLICE = re.compile(r"\{([^{}]*)\}\Z")
VALUES = ("point_estimate", "ci_lower", "ci_upper")
_FIELDS = (*VALUES, "n", "count", "p_value")
EXAMPLE = "Write it in quotes as NAME[.FIELD] OP NUMBER, such as 'accuracy.ci_lower>=0.8'."


@dataclass(frozen=True)
class Condition:
    expression: str
    # "diff" for the second system less the first, "change" for that over the first, or empty.
    prefix: str
    name: str
    # What stands in braces.
    slices: str | None
    field: str
    operator: str
    threshold: float
    is_percentage: bool

    @property
    def asks_for_proof(self) -> bool:
        """Whether it passes only when the whole interval is on the right side of its number."""
        return (self.field, self.operator[0]) in (("ci_lower", ">"), ("ci_upper", "<"))

    def holds(self, value: float) -> bool:
        return bool(satisfies(value, self.operator, self.threshold))

    def error(self, cause: str, remedy: str) -> InputError:
        return InputError(f"the gate {self.expression} {cause}", remedy)

    def names_among(self, names: Collection[str]) -> list[str]:
        """The one name that it means, or all that fit its pattern."""
        meant = [] if "*" in self.name else names_meant(self.name, names)
        if len(meant) > 1:
            raise self.error(
                f"could mean any of {listed(meant)}", f"Name one of them, or test all with {self.name}[*]."
            )
        if found := meant or [name for name in names if "*" in self.name and fits_pattern(name, self.name)]:
            return found
        remedy = (
            f"{suggestion(self.name, names)}The names are {listed([*names], 12)}; the fields are {listed(_FIELDS, 6)}."
        )
        raise self.error("names no metric of this report", remedy)


def parse_condition(expression: str) -> Condition:
    """
    >>> found = parse_condition("diff.recall[a>b]{lang=es}.ci_lower >= -2%")
    >>> found.prefix, found.name, found.slices, found.field, found.threshold
    ('diff', 'recall[a>b]', 'lang=es', 'ci_lower', -0.02)
    """
    if not (inequality := inequality_in(expression)):
        raise InputError(f"the gate {expression} can't be read", EXAMPLE)
    name, operator, threshold, is_percentage = inequality
    prefix = next((prefix for prefix in ("diff", "change") if name.startswith(f"{prefix}.")), "")
    name, field = name.removeprefix(f"{prefix}.") if prefix else name, "point_estimate"
    if name.rpartition(".")[2] in _FIELDS and "." in name:
        name, _, field = name.rpartition(".")
    if slices := _SLICE.search(name):
        name = name[: slices.start()]
    return Condition(
        expression, prefix, name, slices[1].strip() if slices else None, field, operator, threshold, is_percentage
    )
