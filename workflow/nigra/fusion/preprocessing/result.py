"""The preprocessed views, with the record of excluded participants and features."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import pandas as pd

from nigra.core.exclusions import ExclusionLog
from nigra.exceptions import InsufficientDataError
from nigra.fusion.preprocessing.view_preprocessor import ViewPreprocessor

MIN_PARTICIPANTS = 10


@dataclass
class PreprocessingResult:
    """The state of the preprocessing pipeline, which each of its steps updates.

    Attributes
    ----------
    patient_ids : the participants who have not been excluded.
    partial_views : whether a patient may lack a view. Each view has rows only for those who
        have it.
    mri_views : the names of the views that are harmonized across sites.
    combat_views : those of them that had enough sites for ComBat.
    views : the patients' z-scores, by view.
    controls : the controls' values on the same scale.
    unadjusted : the patients' values before covariate adjustment, so with their ties intact, in
        the units of `views`.
    preprocessors : the fitted preprocessing of each view.
    exclusions, dropped_features : the excluded participants, and (view, feature, reason) rows.
    notes : what was done to each view, without identifiers.
    skip_reason : why fusion cannot run, if it cannot. `views` is then empty.
    """

    patient_ids: pd.Index
    partial_views: bool = False
    mri_views: list[str] = field(default_factory=list)
    combat_views: list[str] = field(default_factory=list)
    views: dict[str, pd.DataFrame] = field(default_factory=dict)
    controls: dict[str, pd.DataFrame] = field(default_factory=dict)
    unadjusted: dict[str, pd.DataFrame] = field(default_factory=dict)
    preprocessors: list[ViewPreprocessor] = field(default_factory=list)
    exclusions: ExclusionLog = field(default_factory=ExclusionLog)
    dropped_features: list[tuple[str, str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    skip_reason: str | None = None

    def exclude_participants(self, participant_ids: pd.Index, reason: str) -> None:
        """Exclude, for `reason`, those of `participant_ids` who are not excluded yet."""
        excluded_ids = self.patient_ids.intersection(participant_ids)
        if len(excluded_ids):
            self.patient_ids = self.patient_ids.difference(excluded_ids)
            self.exclusions.add_step(excluded_ids, reason, len(self.patient_ids))

    def exclude_incomplete(self, participant_ids: pd.Index, reason: str) -> None:
        """Exclude `participant_ids`, who lack a view for `reason`, unless views may be partial."""
        if not self.partial_views:
            self.exclude_participants(participant_ids, reason)

    def drop_features(
        self, view_name: str, values: pd.DataFrame, features: pd.Index, reason: str
    ) -> pd.DataFrame:
        """Return `values` without `features`, and record `reason` for them under `view_name`."""
        self.dropped_features += [(view_name, feature, reason) for feature in features]
        if len(features) == values.shape[1]:
            self.notes.append(f"{view_name}: excluded, because no usable feature remains.")
        return values.drop(columns=features)

    def select_patient_rows(self, values: pd.DataFrame) -> pd.DataFrame:
        """Return the rows of `values`, indexed by participant, of the remaining patients."""
        return values[values.index.isin(self.patient_ids)]

    def get_view_presence(self) -> pd.DataFrame:
        """Return the mask, patients by views, of who has each view."""
        masks = {name: self.patient_ids.isin(values.index) for name, values in self.views.items()}
        return pd.DataFrame(masks, self.patient_ids.rename("participant"))

    def select_control_views(self) -> list[str]:
        """Return the names of the views on which controls can be fused with the patients."""
        control_counts = {name: len(values) for name, values in self.controls.items()}
        min_count = max(MIN_PARTICIPANTS, max(control_counts.values(), default=0) / 2)
        names = [name for name, count in control_counts.items() if count >= min_count]
        if self.partial_views and names:
            return list(self.views)
        view_counts = Counter(control for name in names for control in self.controls[name].index)
        return names if list(view_counts.values()).count(len(names)) >= MIN_PARTICIPANTS else []

    def build_summary(self, input_notes: Sequence[str]) -> dict[str, Any]:
        """Return counts and notes, `input_notes` included, without identifiers."""
        dropped_counts = Counter(view_name for view_name, _, _ in self.dropped_features)
        # The first term is the intercept.
        terms_by_view = {view.name: view.adjustment.terms[1:] for view in self.preprocessors}
        pattern_counts = Counter(map(tuple, self.get_view_presence().to_numpy()))
        return {
            "obstacle": self.skip_reason,
            "people": len(self.patient_ids),
            "views": [
                {
                    "name": name,
                    "mri": name in self.mri_views,
                    "combat": name in self.combat_views,
                    "covariates": terms_by_view[name],
                    "people": len(values),
                    "features": values.shape[1],
                    "names": list(values),
                    "dropped": dropped_counts[name],
                }
                for name, values in self.views.items()
            ],
            "partial_views": self.partial_views,
            "patterns": [
                {"views": list(compress(self.views, pattern)), "people": count}
                for pattern, count in pattern_counts.most_common()
            ],
            "control_views": self.select_control_views(),
            "flow": self.exclusions.flow,
            "notes": sorted([*input_notes, *self.notes], key=lambda note: note.split(":")[0]),
        }

    def check_patient_count(self) -> None:
        """Raise InsufficientDataError if fewer than `MIN_PARTICIPANTS` patients remain."""
        if len(self.patient_ids) < MIN_PARTICIPANTS:
            initial, *steps = self.exclusions.flow
            counts = "; ".join(f"{step['step']}: {step['left_out']} excluded" for step in steps)
            requirement = "a view" if self.partial_views else "every view"
            raise InsufficientDataError(
                f"Fusion needs {MIN_PARTICIPANTS} patients with {requirement}, and "
                f"{len(self.patient_ids)} of {initial['remaining']} participants remain"
                f"{f' ({counts})' if counts else ''}. "
                "Check that identifiers match across tables, that fusion.groups names the "
                "patients' group, and whether fusion.views or fusion.cohort_views lists a view "
                "that few patients have. fusion.partial_views retains patients who lack a view."
            )
