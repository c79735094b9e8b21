"""A scan's scanner and field strength, from its sidecar, in one spelling."""

import re
from collections.abc import Mapping

from nigra.tables.parsing.field_strength import format_field_strength, parse_field_strength
from nigra.tables.parsing.text import normalize_name

_MANUFACTURER_PATTERNS = {
    "Siemens": "siemens",
    "Philips": "philips",
    "GE": "^ge(ms|medical.*|healthcare.*)?$|generalelectric",
    "Canon": "canon|toshiba",
    "Hitachi": "hitachi|fujifilm",
    "UIH": "^uih|unitedimaging",
}
# Words that only some of a model's software versions and converters write.
_OPTIONAL_MODEL_WORDS = re.compile(r"(?i)magnetom|(?<![\d.])\d(\.\d)? ?t(esla)?\b")
_PLACEHOLDER_PATTERN = re.compile(r"|na|none|null|nan|unknown|anon.*|removed|deidentified")


def identify_scanner(sidecar: Mapping[str, object]) -> dict[str, str | float | None]:
    """Return the manufacturer, scanner and field_strength of the BIDS `sidecar`; None if unknown.

    The scanner is the manufacturer, model and field strength, as in "Siemens prismafit 3 T". Saved
    models and reports show it, so it must never include a serial number, station or institution.
    """
    manufacturer = _normalize_value(sidecar.get("Manufacturer"))
    names = (
        name for name, pattern in _MANUFACTURER_PATTERNS.items() if re.search(pattern, manufacturer)
    )
    manufacturer = next(names, manufacturer)
    model = _normalize_value(
        _OPTIONAL_MODEL_WORDS.sub("", str(sidecar.get("ManufacturersModelName")).replace("_", " "))
    )
    tesla = parse_field_strength(sidecar.get("MagneticFieldStrength"))
    parts = [manufacturer, model, format_field_strength(tesla) if tesla else ""]
    return {
        "manufacturer": manufacturer or None,
        "scanner": " ".join(filter(None, parts)) or None,
        "field_strength": tesla,
    }


def _normalize_value(value: object) -> str:
    name = normalize_name(str(value))
    return "" if _PLACEHOLDER_PATTERN.fullmatch(name) else name
