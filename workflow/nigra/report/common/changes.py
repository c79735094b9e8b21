"""What changed in the data since its previous version."""

from dataclasses import dataclass

from nigra.report.context import Row, Table
from nigra.report.loader import ReportInputs

_DATA_LABELS = {
    "participants": "Participants",
    "items": "Items",
    "scores": "Scores",
    "assays": "Assays",
    "genetics": "Genetics",
    "dat": "PPMI's binding ratios",
    "freesurfer": "PPMI's FreeSurfer tables",
    "staging_inputs": "PPMI's diagnoses and other staging inputs",
    "lipids": "Lipids",
    "lipid_samples": "Clinical values of the lipid samples",
    "t1_images": "T1 images",
    "dat_images": "DaT images",
}


@dataclass(frozen=True)
class ChangeSummary:
    """The latest change. `previous_date` is None if the data has no earlier version."""

    detected_date: str
    previous_date: str | None
    table: Table
    unchanged_labels: list[str]


def summarize_changes(inputs: ReportInputs) -> ChangeSummary | None:
    """Return the counts of new, changed and removed data; None if `inputs` has no change log."""
    if not (changes := inputs.changes):
        return None
    rows: list[Row] = []
    unchanged_labels = []
    for counts in changes["counts"] if changes["since"] else []:
        label = _DATA_LABELS.get(counts["data"], counts["data"])
        differences = [counts["new"], counts["changed"], counts["gone"]]
        if any(differences):
            rows.append([label, counts["unit"], counts["before"], *differences])
        else:
            unchanged_labels.append(label)
    table = Table(["Data", "Unit", "Before", "Added", "Changed", "Removed"], rows, range(2, 6))
    return ChangeSummary(changes["noticed"], changes["since"], table, unchanged_labels)
