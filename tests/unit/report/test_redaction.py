from nigra.report.common.redaction import redact_run_records
from nigra.runtime.digests import UNREAD_DIGEST


def test_redact_run_records_hides_paths_unread_files_and_image_identifiers():
    record = {
        "settings": {
            "seed": 7,
            "cohort": "/secret/who.csv",
            "data": {"ppmi": "/secret/ppmi", "pdbp": None, "atlases": "/secret/atlases"},
            "fusion": {
                "views": {"gait": "/secret/gait.csv"},
                "scales": {"gait": ["/secret/b.csv"]},
            },
            "images": {"override": {"secret 3001": "skip"}},
        },
        "inputs": {
            "cohort": {"/secret/who.csv": "c"},
            "data.ppmi": {
                "/secret/ppmi/Vital_Signs.csv": "v",
                "/x/secret.csv": UNREAD_DIGEST,
                "/secret.zip": "z",
            },
            "fusion.views.gait": {"/secret/gait.csv": "g"},
        },
        "versions": {"numpy": "2.4"},
        "code": {"a.py": "a"},
    }
    records = {"fusion": record, "lipids": record | {"versions": {"numpy": "2.5"}}}
    actual = redact_run_records(records, ["ppmi", "pdbp"])
    assert "secret" not in str(actual.tables)
    assert [row[2] for row in actual.tables["input_digests"].rows] == list("cvzg")
    assert ["data.ppmi", "Vital_Signs.csv", "v"] in actual.tables["input_digests"].rows
    assert ["seed", "7"] in actual.tables["settings"].rows
    assert actual.versions == {"numpy": "2.4 and 2.5"}
