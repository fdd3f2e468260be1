"""--math: the unit after a value, and how two units compare."""

import re
from collections import Counter
from fractions import Fraction

# By what they measure: each unit's size, and its names in the singular.
_SIZES = {
    "length": {
        "1e-9": "nm nanometer", "0.001": "mm millimeter", "0.01": "cm centimeter", "1": "m meter",
        "1000": "km kilometer", "0.0254": "in inch", "0.3048": "ft foot feet", "0.9144": "yd yard",
        "1609.344": "mi mile",
    },
    "mass": {
        "0.001": "mg milligram", "1": "g gram", "1000": "kg kilogram", "453.59237": "lb pound",
        "28.349523125": "oz ounce",
    },
    "time": {
        "0.001": "ms millisecond", "1": "s sec second", "60": "min minute", "3600": "h hr hour", "86400": "day",
        "604800": "week",
    },
    "months": {"1": "month", "12": "yr year"},
    "volume": {"0.001": "mL ml milliliter", "1": "L liter"},
    "dollars": {"0.01": "cent", "1": "dollar"},
    "euros": {"1": "euro"},
    "degrees": {"1": "° deg degree"},
    "radians": {"1": "rad radian"},
    "force": {"1": "N newton", "1000": "kN"},
    "energy": {"1": "J joule", "1000": "kJ"},
    "electron volts": {"1": "eV", "1e3": "keV", "1e6": "MeV"},
    "power": {"1": "W watt", "1000": "kW kilowatt"},
    "voltage": {"1": "V volt"},
    "current": {"0.001": "mA", "1": "A amp ampere"},
    "pressure": {"1": "Pa pascal", "1000": "kPa"},
    "frequency": {"1": "Hz hertz", "1000": "kHz"},
    "moles": {"1": "mol mole"},
    "C": {"1": "C celsius coulomb"},
    "F": {"1": "F fahrenheit"},
    "K": {"1": "K kelvin"},
}  # fmt: skip
_UNITS = {
    name: (measure, Fraction(size))
    for measure, sizes in _SIZES.items()
    for size, names in sizes.items()
    for name in names.split()
}
_POWERS_BEFORE, _POWERS_AFTER = {"square": 2, "sq": 2, "cubic": 3, "cu": 3}, {"squared": 2, "cubed": 3}
_ABBREVIATIONS = {"mph": "mi/h", "kph": "km/h"}
_PART = re.compile(r"(/|°|[A-Za-z]+)(?:\^\{?(-?\d)\}?)?")


def _singular(word: str) -> str:
    if word in _UNITS or len(word) < 3:
        return word
    word = word.lower().replace("metre", "meter").replace("litre", "liter")
    return word if word in _UNITS else re.sub(r"(?<=ch)es$|s$", "", word)


def is_unit_word(word: str) -> bool:
    return _singular(word) in _UNITS or word in (*_POWERS_BEFORE, *_ABBREVIATIONS, "per", "unit", "units")


def _measures_of(unit: str) -> tuple[dict[str, int], Fraction]:
    """The power of each thing that it measures, and its size. An unknown word measures itself."""
    powers, size = Counter[str](), Fraction(1)
    unit = re.sub(r"[a-z]+", lambda word: _ABBREVIATIONS.get(word[0], word[0]), unit.replace(".", ""))
    for word, power in _POWERS_AFTER.items():
        unit = unit.replace(f" {word}", f"^{power}")
    sign = next_power = 1
    for word, exponent in _PART.findall(unit):
        if word in ("/", "per"):
            sign = -1
        elif word in _POWERS_BEFORE:
            next_power = _POWERS_BEFORE[word]
        else:
            measure, own_size = _UNITS.get(_singular(word), (_singular(word), Fraction(1)))
            power, next_power = sign * next_power * int(exponent or 1), 1
            powers[measure] += power
            size *= own_size**power
    return dict(powers), size


def conversion(unit: str, into: str) -> Fraction | None:
    """What a value is multiplied by; None where the two don't measure the same. No unit at all fits any.

    >>> conversion("m^2", "square centimetres"), conversion("kg", "cm"), conversion("", "cm")
    (Fraction(10000, 1), None, Fraction(1, 1))
    """
    (measures, size), (wanted, wanted_size) = _measures_of(unit), _measures_of(into)
    # "Square units" names no unit, and neither do degrees beside degrees Celsius.
    if any(own.keys() <= {"unit"} for own in (measures, wanted)):
        return Fraction(1)
    if {"degrees": 1} in (measures, wanted) and "degrees" in measures.keys() & wanted.keys():
        return Fraction(1)
    return size / wanted_size if measures == wanted else None


def is_known(unit: str) -> bool:
    return _measures_of(unit)[0].keys() <= _SIZES.keys()
