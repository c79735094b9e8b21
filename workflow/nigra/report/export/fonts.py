"""The font of the figures."""

import atexit
import tempfile
from functools import cache
from pathlib import Path

from fontTools import subset
from matplotlib.font_manager import FontEntry, FontProperties, findfont, fontManager

_FAMILY, _SUBSET_FAMILY = "DejaVu Sans", "DejaVu Sans subset"
# Latin-1, Greek, dashes and the minus sign.
_SUBSET_CHARACTERS = "20-7e a0-ff 391-3c9 2013-2014 2212"


@cache
def register_fonts() -> list[str]:
    """Return the value for matplotlib's `font.family`, after registering a subset of its font.

    Matplotlib parses the whole font for each PDF, which took a third of a figure's time. The
    subset has no ligatures either, which hinder editing. Other characters and bold text use the
    whole fonts.
    """
    options = subset.Options(hinting=False, layout_features=[], legacy_kern=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=subset.parse_unicodes(_SUBSET_CHARACTERS))
    directory = tempfile.TemporaryDirectory()
    atexit.register(directory.cleanup)
    path = Path(directory.name, "subset.ttf")
    with subset.load_font(findfont(_FAMILY), options) as font:
        subsetter.subset(font)
        subset.save_font(font, path, options)
    bold_path = findfont(FontProperties(family=_FAMILY, weight="bold"))
    fontManager.ttflist += [
        FontEntry(str(path), name=_SUBSET_FAMILY, size="scalable"),
        FontEntry(str(bold_path), name=_SUBSET_FAMILY, weight="bold", size="scalable"),
    ]
    return [_SUBSET_FAMILY, _FAMILY]
