"""One planted cohort, and writers of each layout in which a clinic may hold it."""

import json

import numpy as np
import pandas as pd

SCORES = ["updrs3", "updrs3_on", "hoehn_yahr", "moca"]
DICTIONARY_HEADERS = [
    "Variable / Field Name",
    "Form Name",
    "Field Type",
    "Field Label",
    "Choices, Calculations, OR Slider Labels",
    "Text Validation Type OR Show Slider Number",
    "Identifier?",
]
DICTIONARY = pd.DataFrame(
    [
        ("pat_code", "intake", "text", "Study code", "", "", ""),
        ("chart", "intake", "text", "Chart", "", "integer", "y"),
        ("q1", "intake", "radio", "Gender", "0, Female | 1, Male", "", ""),
        ("dx", "intake", "dropdown", "Diagnosis", "1, Parkinson's disease | 2, Control", "", ""),
        ("age", "intake", "text", "Age (years)", "", "number", ""),
        ("remarks", "intake", "notes", "Remarks", "", "", ""),
        ("seen", "clinic", "text", "Date of visit", "", "date_ymd", "y"),
        ("cog", "clinic", "text", "<b>MoCA</b> total score", "", "integer", ""),
        ("grip", "clinic", "text", "Grip", "", "number", ""),
        ("med_state", "motor", "radio", "State", "1, OFF medication | 2, ON medication", "", ""),
        ("mds_updrs_3", "motor", "calc", "Total", "sum([a],[b])", "", ""),
        ("hy", "motor", "radio", "Stage", "1, One side | 2, Both | 3, Unstable", "", ""),
    ],
    columns=DICTIONARY_HEADERS,
)


def draw_visits(seed=0, participant_count=6):
    """Return one row per visit, with Nigra's column names."""
    rng = np.random.default_rng(seed)
    participants = pd.DataFrame(
        {
            "participant": [f"sub-{index:05}" for index in range(participant_count)],
            "group": np.where(np.arange(participant_count) % 3 == 2, "control", "pd"),
            "sex": rng.choice(["female", "male"], participant_count),
            "age": rng.integers(50, 80, participant_count).astype(float),
            "start": pd.Timestamp("2015-01-20")
            + pd.to_timedelta(rng.integers(0, 900, participant_count), "D"),
        }
    )
    rows = participants.merge(pd.DataFrame({"month": [0, 12, 24, 36]}), "cross")
    rows = rows[(rows["month"] == 0) | (rng.random(len(rows)) < 0.85)].reset_index(drop=True)
    count = len(rows)
    return rows.assign(
        date=rows["start"] + pd.to_timedelta((rows["month"] * 30.4375).round(), "D"),
        age=rows["age"] + rows["month"] / 12,
        updrs3=rng.integers(20, 50, count).astype(float),
        updrs3_on=np.where(rng.random(count) < 0.5, rng.integers(5, 20, count), np.nan),
        hoehn_yahr=rng.integers(1, 4, count).astype(float),
        moca=rng.integers(18, 31, count).astype(float),
        grip=rng.normal(30, 5, count).round(1),
    ).drop(columns="start")


def write_wide(visits, directory, time_column="date"):
    columns = ["participant", "group", "sex", time_column, "age", *SCORES, "grip"]
    headers = {"updrs3": "MDS-UPDRS Part III (OFF)", "moca": "MoCA (0-30)", "hoehn_yahr": "H&Y"}
    table = visits[list(dict.fromkeys(columns))].rename(columns=headers)
    table.to_csv(path := directory / "wide.csv", index=False)
    return path


def write_wide_with_ages(visits, directory):
    return write_wide(visits, directory, "age")


def write_wide_with_years(visits, directory):
    return write_wide(visits.assign(years=visits["month"] / 12), directory, "years")


def write_wide_with_labels(visits, directory):
    labels = visits["month"].map({0: "Baseline", 12: "Year 1", 24: "24 months", 36: "ses-M036"})
    return write_wide(visits.assign(visit=labels), directory, "visit")


def write_long(visits, directory):
    rows = visits.melt(["participant", "group", "sex", "age", "month"], [*SCORES, "grip"], "item")
    rows["state"] = rows["item"].map({"updrs3": "OFF", "updrs3_on": "ON"})
    rows["item"] = rows["item"].replace({"updrs3_on": "updrs3", "hoehn_yahr": "NHY"})
    rows.dropna(subset="value").to_csv(path := directory / "long.csv", index=False)
    return path


def write_column_per_visit(visits, directory):
    values = visits.pivot(index="participant", columns="month", values=[*SCORES, "grip"])
    values.columns = [f"{name}_{f'm{month}' if month else 'bl'}" for name, month in values]
    facts = visits.groupby("participant")[["group", "sex", "age"]].first()
    facts.join(values).to_csv(path := directory / "columns.csv")
    return path


def build_redcap_export(visits):
    """Return a raw export: facts at baseline only, and the motor exam as a repeating instrument."""
    keys = pd.DataFrame(
        {
            "pat_code": visits["participant"],
            "redcap_event_name": [
                f"visit_{month // 12}_arm_1" if month else "baseline_arm_1"
                for month in visits["month"]
            ],
            "redcap_repeat_instrument": None,
            "redcap_repeat_instance": None,
        }
    )
    facts = pd.DataFrame(
        {
            "chart": 4_000_017 * (visits.index + 1),
            "q1": (visits["sex"] == "male").astype(int),
            "dx": visits["group"].map({"pd": 1, "control": 2}),
            "age": visits["age"],
            "remarks": 555,
            "intake_complete": 2,
        }
    )[visits["month"] == 0]
    events = keys.join(facts).assign(
        seen=visits["date"].dt.strftime("%Y-%m-%d"),
        cog=visits["moca"],
        grip=visits["grip"],
        clinic_complete=2,
    )
    exams = keys.assign(redcap_repeat_instrument="motor")
    off = exams.assign(
        redcap_repeat_instance=1, med_state=1, mds_updrs_3=visits["updrs3"], hy=visits["hoehn_yahr"]
    )
    on = exams.assign(redcap_repeat_instance=2, med_state=2, mds_updrs_3=visits["updrs3_on"])
    exams = pd.concat([off, on.dropna(subset="mds_updrs_3")]).assign(motor_complete=2)
    return pd.concat([events, exams]).sort_index(kind="stable").convert_dtypes()


def write_redcap(visits, directory):
    build_redcap_export(visits).to_csv(path := directory / "raw.csv", index=False)
    DICTIONARY.to_csv(directory / "dictionary.csv", index=False)
    return path


def write_labeled_redcap(visits, directory):
    export = build_redcap_export(visits).astype(object)
    headers = {
        "redcap_event_name": "Event Name",
        "redcap_repeat_instrument": "Repeat Instrument",
        "redcap_repeat_instance": "Repeat Instance",
    }
    for name, _, field_type, label, choices, *_ in DICTIONARY.itertuples(index=False):
        headers[name] = label.replace("<b>", "").replace("</b>", "")
        if field_type in ("radio", "dropdown"):
            pairs = (choice.split(", ") for choice in choices.split(" | "))
            export[name] = export[name].map({int(code): text for code, text in pairs})
    for name in export.filter(like="_complete"):
        headers[name], export[name] = "Complete?", export[name].map({2: "Complete"})
    events = export["redcap_event_name"].str.removesuffix("_arm_1")
    export["redcap_event_name"] = events.str.replace("_", " ").str.title() + " (Arm 1: Clinic)"
    export.rename(columns=headers).to_csv(path := directory / "labeled.csv", index=False)
    DICTIONARY.to_csv(directory / "dictionary.csv", index=False)
    return path


def write_redcap_workbook(visits, directory):
    with pd.ExcelWriter(path := directory / "redcap.xlsx") as writer:
        DICTIONARY.to_excel(writer, sheet_name="Dictionary", index=False)
        build_redcap_export(visits).to_excel(writer, sheet_name="Data", index=False)
    return path


def write_sheet_per_instrument(visits, directory):
    sheets = {
        "Patients": visits.loc[visits["month"] == 0, ["participant", "group", "sex", "age"]],
        "Motor": visits[["participant", "date", "updrs3", "updrs3_on", "hoehn_yahr"]],
        "Other": visits[["participant", "date", "moca", "grip"]],
    }
    with pd.ExcelWriter(path := directory / "sheets.xlsx") as writer:
        for name, sheet in sheets.items():
            sheet.to_excel(writer, sheet_name=name, index=False)
    return path


def write_bids(visits, directory):
    (directory / "phenotype").mkdir()
    rows = visits.rename(columns={"participant": "participant_id"})
    rows["session_id"] = "ses-0" + (rows["month"] // 12 + 1).astype(str)
    facts = rows.loc[rows["month"] == 0, ["participant_id", "group", "sex", "age"]]
    tables = {
        "participants": facts.assign(sex=facts["sex"].map({"male": 1, "female": 2})),
        "phenotype/motor": rows[["participant_id", "session_id", *SCORES[:3]]],
        "phenotype/other": rows[["participant_id", "session_id", "moca", "grip"]],
    }
    for name, sessions in rows.groupby("participant_id"):
        (directory / name).mkdir()
        acquisition_times = sessions["date"].dt.strftime("%Y-%m-%dT09:30:00")
        tables[f"{name}/{name}_sessions"] = sessions[["session_id"]].assign(
            acq_time=acquisition_times
        )
    for name, table in tables.items():
        table.to_csv(directory / f"{name}.tsv", sep="\t", index=False, na_rep="n/a")
    sidecar = {"sex": {"Levels": {"1": "male", "2": {"Description": "Female"}}}}
    sidecar["group"] = {"Levels": {"pd": "Diagnosed by a neurologist", "control": "A spouse"}}
    (directory / "participants.json").write_text(json.dumps(sidecar))
    return directory


WRITERS = [
    write_wide,
    write_wide_with_ages,
    write_wide_with_years,
    write_wide_with_labels,
    write_long,
    write_column_per_visit,
    write_redcap,
    write_labeled_redcap,
    write_redcap_workbook,
    write_sheet_per_instrument,
    write_bids,
]
