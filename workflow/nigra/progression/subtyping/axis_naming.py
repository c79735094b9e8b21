"""Validation of the anchor items that name the NMF axes."""

import difflib
from collections.abc import Mapping

from nigra.exceptions import InputError
from nigra.progression.inputs.items import get_item_instruments
from nigra.progression.model import ProgressionModel
from nigra.progression.subtyping.subtype_model import find_anchor_index


def check_anchors(model: ProgressionModel, anchors: Mapping[str, str]) -> list[str]:
    """Return notes on the `anchors` (item by axis) that did not name their axis in `model`.

    A cohort may lack one of the paper's items. Any other unknown anchor is probably a typo,
    and raises InputError.
    """
    scaled_items = [model.items[index] for index in model.subtype_model.scaler.item_indices]
    notes = []
    for axis, item in anchors.items():
        if (index := find_anchor_index(item, scaled_items)) is not None:
            if model.axes[model.embedding.item_axis[index]] != axis:
                notes.append(
                    f"The anchor {scaled_items[index]} clusters with the items of another axis, "
                    f"so the name {axis} was given to the nearest remaining cluster. Interpret "
                    "that axis by its highest-weighted items."
                )
        elif item in get_item_instruments() or find_anchor_index(item, model.items) is not None:
            notes.append(
                f"No axis is named {axis}, because its anchor {item} is absent or constant. Name "
                f"another item in progression.anchors.{axis}."
            )
        else:
            close_matches = difflib.get_close_matches(item, model.items, 3, 0)
            raise InputError(
                f"Setting progression.anchors.{axis}: the dataset has no item {item}. The closest "
                f"names are {', '.join(close_matches)}; progression/dropped_items.tsv lists the "
                "dropped items."
            )
    return notes
