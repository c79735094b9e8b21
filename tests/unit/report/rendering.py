"""Render parts of the report for the tests, and build the values that they show."""

import io
from collections import defaultdict
from functools import cache

import pandas as pd
from PIL import Image

from nigra.report.bibliography import Bibliography
from nigra.report.export.collector import NamedFigure
from nigra.report.export.figures import EncodedFigure
from nigra.report.loader import ReportInputs
from nigra.report.page import PreparedSection
from nigra.report.renderer import create_environment
from nigra.resources import ROOT

TEMPLATE_DIRECTORY = ROOT / "workflow/report"
# Text from a user's table, and its HTML-escaped form.
MARKUP = "<b>x&y</b>"
ESCAPED_MARKUP = "&lt;b&gt;x&amp;y&lt;/b&gt;"


@cache
def get_environment():
    """Return one environment for all tests, so that each template is compiled once."""
    return create_environment(TEMPLATE_DIRECTORY, is_simulated=False)


@cache
def get_blank_figure():
    Image.new("RGB", (5, 5)).save(png := io.BytesIO(), "png")
    return EncodedFigure(b"", png.getvalue())


def render_section(section, results, part, settings=None):
    """Return `part` of `section` for its `results`, on one line and with placeholder figures."""
    context = section.build_context(ReportInputs(steps={section.NAME: results}))
    variables = {
        **results,
        **vars(context),
        "figures": defaultdict(lambda: NamedFigure("group/figure", get_blank_figure())),
        "settings": settings or {},
        "versions": {},
        "cite": Bibliography().cite_reference,
    }
    prepared = PreparedSection(section.NAME, section.TITLE, context, get_environment(), variables)
    return " ".join(str(prepared.render_part(part)).split())


def build_estimate(value, margin=0.1):
    return {"value": value, "low": value - margin, "high": value + margin}


def build_morphometry_results():
    return {
        "summary": {"scans": 3, "passed": 2, "people": 2, "problems": {MARKUP: 1}, "ratings": None},
        "atlases": {
            "template": "ICBM",
            "has_aseg": True,
            "antspyx": "0.6",
            "found": ["cammoun033", "pd_ica"],
            "missing": [],
            "stand_ins": False,
            "voxel_mm": 1.0,
        },
        "thickness": pd.DataFrame(
            {"atlas": "cammoun033", "region": ["left_a", "right_a"], "thickness_mm": [2.4, 2.5]}
        ),
        "scans": pd.DataFrame({"intracranial_volume": [1.4e6, 1.5e6]}),
        "record": {
            "settings": {"seed": 7, "morphometry": {"labelled_heads": None}},
            "inputs": {},
            "versions": {"nigra": "1.0"},
            "code": {},
        },
    }
