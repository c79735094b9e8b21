"""The comparison grids that a cohort allows. Planning imports this, so it must stay light."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

CLINICAL_VIEW = "clinical"
# Tremor and PIGD are means of items from these two scales.
HELD_OUT_SCORES, _PARENT_SCALES = ["pigd", "tremor"], ["updrs2", "updrs3"]
_DISTANCES = ["sqeuclidean", "cityblock", "cosine"]
_KINDS_WITH_AXES = ("held_out", "controls")

# The titles of the groupings that are no comparison grid. They are stored in the results.
FUSION_TITLE = "Fusion"
CONCATENATION_TITLE = "Concatenation"
CRITERIA_TITLE = "Fereshtehnejad criteria"


class Comparison(NamedTuple):
    """A grid on other views or settings. `subject` is the view or distance that it concerns.

    `spec` has the keys views, without (clinical scores to exclude), controls and distance.
    `directory` is relative to fusion/. Equal grids have the same one, and the main grid's is "".
    """

    kind: str
    subject: str
    title: str
    spec: dict[str, Any]
    directory: str

    @property
    def needs_axes(self) -> bool:
        """Whether the comparison uses the grid's axes as well as its biotypes."""
        return self.kind in _KINDS_WITH_AXES


def plan_comparisons(preparation: Mapping[str, Any], distance: str) -> list[Comparison]:
    """Return the comparisons for `preparation`, the content of fusion/preparation.json.

    `distance` is the main grid's metric.
    """
    views = sorted(view["name"] for view in preparation["views"])
    main_spec: dict[str, Any] = {
        "views": views,
        "without": [],
        "controls": False,
        "distance": distance,
    }
    comparisons = []
    for kind, subject, title, overrides in _iterate_comparisons(preparation, views, distance):
        spec = main_spec | overrides
        if spec["views"]:
            spec["views"] = sorted(spec["views"])
            digest = hashlib.sha256(json.dumps(spec).encode()).hexdigest()[:10]
            directory = "" if spec == main_spec else f"comparisons/{digest}/"
            comparisons.append(Comparison(kind, subject, title, spec, directory))
    return comparisons


def index_by_directory(plan: Sequence[Comparison], paths: Iterable[str]) -> dict[str, str]:
    """Key the `paths` of grids' results by `Comparison.directory` in `plan`, or "" for the main."""
    directories = [comparison.directory for comparison in plan if comparison.directory]
    return {next((name for name in directories if name in path), ""): path for path in paths}


def _iterate_comparisons(
    preparation: Mapping[str, Any], views: list[str], distance: str
) -> Iterator[tuple[str, str, str, dict[str, Any]]]:
    """Yield each comparison's kind, subject, title and overrides of the main grid's spec."""

    def exclude_views(*names: str) -> list[str]:
        return [view for view in views if view not in names]

    for view in views:
        yield "alone", view, f"{view} alone", {"views": [view]}
    for view in views:
        yield "left_out", view, f"Without the {view} view", {"views": exclude_views(view)}
    if mri_views := [view["name"] for view in preparation["views"] if view["mri"]]:
        yield "no_mri", "", "Without MRI", {"views": exclude_views(*mri_views)}
    for metric in _DISTANCES:
        if metric != distance:
            yield "distance", metric, f"With {metric} distance", {"distance": metric}
    for scale, view in preparation["scales"].items():
        yield "scale", scale, f"With {scale}", {"views": [*exclude_views(view), scale]}
        yield "alone", scale, f"{scale} alone", {"views": [scale]}
    yield "controls", "", "With controls", {"views": preparation["control_views"], "controls": True}
    feature_names = {view["name"]: set(view["names"]) for view in preparation["views"]}
    if feature_names.get(CLINICAL_VIEW, set()) & set(HELD_OUT_SCORES):
        for scores, title in [
            (HELD_OUT_SCORES, "Without tremor and PIGD"),
            (HELD_OUT_SCORES + _PARENT_SCALES, "Without those and MDS-UPDRS II and III"),
        ]:
            held_out = feature_names[CLINICAL_VIEW] & set(scores)
            is_emptied = held_out == feature_names[CLINICAL_VIEW]
            remaining_views = exclude_views(CLINICAL_VIEW) if is_emptied else views
            yield "held_out", "", title, {"views": remaining_views, "without": sorted(held_out)}
