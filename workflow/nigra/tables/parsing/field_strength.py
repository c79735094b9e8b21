"""The field strength of an MRI scanner, which headers and tables spell in many ways."""

import math
import re

_GAUSS_PER_TESLA = 10_000
# The range of the MRI scanners for humans. A larger value is in gauss.
_MIN_TESLA, _MAX_TESLA = 0.01, 12
# Scanners report their exact field, such as 2.89 T or 1.494 T, within this fraction of its name.
_NOMINAL_TESLA, _NOMINAL_TOLERANCE = (1.0, 1.5, 3.0, 4.0, 5.0, 7.0), 0.05


def parse_field_strength(value: object) -> float | None:
    """Return the nominal field strength in tesla of `value`, a number or text in tesla or gauss.

    Returns None if it is missing or implausible.
    """
    match = re.fullmatch(r"(?i)\s*(\d+(?:[.,]\d+)?)\s*(?:t|tesla|g|gauss)?\s*", str(value))
    tesla = float(match[1].replace(",", ".")) if match else math.nan
    if tesla > _MAX_TESLA:
        tesla /= _GAUSS_PER_TESLA
    if not _MIN_TESLA <= tesla <= _MAX_TESLA:
        return None
    nominal = (
        name for name in _NOMINAL_TESLA if math.isclose(tesla, name, rel_tol=_NOMINAL_TOLERANCE)
    )
    return next(nominal, float(f"{tesla:.2g}"))


def format_field_strength(tesla: float) -> str:
    """Return `tesla` as it appears in the name of a scanner."""
    return f"{tesla:g} T"
