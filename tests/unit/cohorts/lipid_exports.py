"""Write one planted study in each export format, with the clutter that the format has."""

import csv
import json
from dataclasses import dataclass

import numpy as np
import pandas as pd

CLASSES = ["PC", "PE", "SM", "TG", "Cer", "LPC"]
QC_NAME = "mix"


@dataclass(frozen=True)
class Study:
    """`values` are samples by species, with NaN below detection. `clinical` has the same index."""

    values: pd.DataFrame
    clinical: pd.DataFrame

    @property
    def injections(self):
        """`values` and a last row for a QC, which only its annotation marks as one."""
        return pd.concat([self.values, self.values.max().fillna(1).to_frame(QC_NAME).T])

    def get_field(self, name):
        return [*self.clinical[name], ""]

    def get_types(self, sample_label, qc_label):
        return [sample_label] * len(self.values) + [qc_label]

    def list_species_rows(self, undetected):
        """Return the name of each species, and its cell in each of `injections`."""
        cells = self.injections.astype(object).fillna(undetected)
        return [(name, column.tolist()) for name, column in cells.items()]


def draw_study(seed, sample_count=4, species_count=5):
    rng = np.random.default_rng(seed)
    names = [f"{CLASSES[i % 6]} {20 + i // 6 % 70}:{i // 420}" for i in range(species_count)]
    samples = [f"{i:03}" for i in range(sample_count)]
    values = rng.lognormal(3, 0.3, (sample_count, species_count)).round(4)
    values[:, 2:][rng.random((sample_count, species_count - 2)) < 0.15] = np.nan
    clinical = {
        "UPDRS III": rng.integers(5, 50, sample_count),
        "Diagnosis": ["PD"] * (sample_count - 1) + ["Control"],
    }
    return Study(pd.DataFrame(values, samples, names), pd.DataFrame(clinical, samples))


def write_rows(path, rows, separator="\t"):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(rows)


def write_workbook(path, worksheets):
    with path.open("wb") as file, pd.ExcelWriter(file, engine="openpyxl") as workbook:
        for name, rows in worksheets.items():
            pd.DataFrame(rows).to_excel(workbook, sheet_name=name, header=False, index=False)


def write_metidq(path, study):
    """Text with status columns, and a second block of intensities."""
    fields = ["Plate Bar Code", "Sample Type", "Sample Identification", *study.clinical]
    analytes = [*study.values, "Gly"]
    header = [*fields, "Measurement Time", *(f"{a}{s}" for a in analytes for s in ("", " Status"))]
    classes = [
        cell for name in analytes for cell in ("aminoacids" if name == "Gly" else "fats", "")
    ]
    types = study.get_types("Sample", "QC Level 2")
    annotations = zip(
        types, study.injections.index, *map(study.get_field, study.clinical), strict=True
    )

    def format_values(values, factor):
        pairs = [(0.01, "< LOD") if np.isnan(v) else (v * factor, "Valid") for v in [*values, 7]]
        return [cell for pair in pairs for cell in pair]

    records = list(zip(annotations, study.injections.to_numpy(), strict=True))
    rows = [["#MetIDQ-7.11.5-DB108 Concentration [µM] NoNormalization"], header]
    rows.append([""] * len(fields) + ["Class", *classes])
    rows += [["10-1", *cells, "14:52", *format_values(values, 1)] for cells, values in records]
    rows += [[], [], ["#MetIDQ-7.11.5-DB108 Analyte Intensity [cps] NoNormalization"]]
    rows += [["10-1", *cells, "14:52", *format_values(values, 2)] for cells, values in records]
    write_rows(path, rows)


def write_webidq(path, study):
    """A workbook without statuses or a label for the classes, with LODs and an indicator."""
    names = list(study.values)
    header = ["Sample type", "Sample identification", *study.clinical, "Material"]
    padding = [""] * (len(header) - 1)
    rows = [
        [*header, *names, f"{names[0]} / {names[1]}"],
        [*padding, "", *["Glycerophospholipids"] * len(names), "Metabolism Indicators"],
        [*padding, "LOD (calc.) [µM]", *[0.5] * len(names), ""],
    ]
    annotations = [study.get_types("Sample", "Zero Sample"), study.injections.index]
    annotations += map(study.get_field, study.clinical)
    for *cells, values in zip(*annotations, study.injections.fillna(0.4).to_numpy(), strict=True):
        rows.append([*cells, "plasma", *values, 1.5])
    one_class = [row[: len(header) + 1] for row in rows]
    write_workbook(path, {"One class": one_class, "Conc_raw data": rows})


def write_msdial(path, study):
    samples, padding = list(study.injections.index), [""] * 5
    header = "Alignment ID,Average Rt(min),Metabolite name,Adduct type,Comment,MS/MS spectrum"
    rows = [
        [*padding, "Class", *study.get_field("Diagnosis"), "NA", "NA"],
        [*padding, "File type", *study.get_types("Sample", "QC"), "NA", "NA"],
        [*padding, "UPDRS III", *study.get_field("UPDRS III"), "NA", "NA"],
        [*padding, "Batch ID", *[1] * len(samples), "Average", "Stdev"],
        [*header.split(","), *samples, "PD", "PD"],
    ]
    features = [(name, "[M+H]+", cells) for name, cells in study.list_species_rows(0)]
    features += [
        (features[0][0], "[M+Na]+", [0.5] * len(samples)),
        ("Unknown", "[M+H]+", [9] * len(samples)),
        ("Caffeine", "[M+H]+", [9] * len(samples)),
        ("PC 33:1(d7)|PC 15:0_18:1(d7)", "[M+H]+", [9] * len(samples)),
    ]
    for index, (name, adduct, cells) in enumerate(features):
        rows.append([index, 1.5, name, adduct, 'a "b", c', "184.07:99 760.5:12", *cells, 3, 1])
    write_rows(path, rows)


def write_lipidsearch4(path, study):
    """File names above the header, group means, a rejected peak, and a species in two peaks."""
    file_names = [*study.values.index, "Blank_01"]
    keys = [f"s1-{index + 1}" for index in range(len(file_names))]
    rows = [[f"#[{key}]:{name}.raw"] for key, name in zip(keys, file_names, strict=True)]
    rows += [["#normalize base:"], []]
    quantities = [f"{name}[{key}]" for name in ("Height", "Area") for key in keys]
    rows.append(["Rej.", "LipidIon", "Class", "GroupArea[s1]", *quantities, ""])
    (first_name, first_cells), *others = study.list_species_rows(0)
    features = [(0, first_name, [cell * share for cell in first_cells]) for share in (0.25, 0.75)]
    features += [(1, first_name, first_cells), *((0, name, cells) for name, cells in others)]
    for is_rejected, name, cells in features:
        rows.append([is_rejected, name, name.split()[0], 5, *[1] * len(keys), *cells, ""])
    write_rows(path, rows)


def write_lipidsearch5(path, study):
    """No declarations, an empty concentration, and NP for absent peaks."""
    keys = list(study.values.index)
    quantities = [f"{name}[{key}]" for name in ("MeanConc", "OrgMeanArea") for key in keys]
    rows = [["Rej", "LipidMolec", "ClassKey", *quantities]]
    for name, cells in study.list_species_rows("NP"):
        rows.append(["false", name, name.split()[0], *[0] * len(keys), *cells[:-1]])
    write_rows(path, rows, ",")


def write_metabolon_matrix(path, study):
    samples = list(study.injections.index)

    def build_rows(undetected):
        return [
            ["Project 1", "", "", "SAMPLE NAME", *samples],
            ["", "", "", "UPDRS III", *study.get_field("UPDRS III")],
            [
                "BIOCHEMICAL",
                "SUPER PATHWAY",
                "COMP ID",
                "Group   HMDB",
                *study.clinical["Diagnosis"],
                "Pool",
            ],
            *(
                [name, "Lipid", 7, "", *cells]
                for name, cells in study.list_species_rows(undetected)
            ),
            ["valerylcarnitine (C5)", "Amino Acid", 8, "", *[3] * len(samples)],
        ]

    worksheets = {
        "Explanation": [["Raw"]],
        "ScaledImpData": build_rows(1),
        "OrigScale": build_rows(""),
    }
    write_workbook(path, worksheets)


def write_metabolon_sheets(path, study):
    """Data sheets keyed by CHEM_ID, whose annotations are in another order."""
    identifiers = list(range(100, 100 + study.values.shape[1]))
    chemicals = [[i, "Lipid", name] for i, name in zip(identifiers, study.values, strict=True)]
    samples = zip(
        study.injections.index,
        study.get_types("Experimental", "QC"),
        *map(study.get_field, study.clinical),
        strict=True,
    )

    def build_rows(values):
        rows = ([name, *cells, 3] for name, cells in values.iterrows())
        return [["PARENT_SAMPLE_NAME", *identifiers, 99], *rows]

    write_workbook(
        path,
        {
            "Data Key & Explanation": [["Sheet", "Content"], ["PARENT_SAMPLE_NAME", "Identifier"]],
            "Chemical Annotation": [
                ["CHEM_ID", "SUPER_PATHWAY", "CHEMICAL_NAME"], [99, "", "X-12345"], *chemicals[::-1]
            ],
            "Sample Meta Data": [
                ["PARENT_SAMPLE_NAME", "SAMPLE_TYPE", *study.clinical], *list(samples)[::-1]
            ],
            "Peak Area Data": build_rows(study.injections * 2),
            "Batch-normalized Data": build_rows(study.injections),
            "Batch-norm Imputed Data": build_rows(study.injections.fillna(1)),
            "Log Transformed Data": build_rows(np.log(study.injections)),
        },
    )  # fmt: skip


def _list_transitions(study):
    """Two light transitions and a heavy one for each species."""
    return [
        (name, product_mz, label, ["#N/A" if cell is None else cell * share for cell in cells])
        for name, column in study.injections.items()
        for cells in [[None if np.isnan(value) else value for value in column]]
        for product_mz, label, share in [
            (184, "light", 0.75),
            (86, "light", 0.25),
            (184, "heavy", 9),
        ]
    ]


def write_skyline_long(path, study):
    annotations = [study.injections.index, study.get_types("Unknown", "Quality Control")]
    records = list(zip(*annotations, *map(study.get_field, study.clinical), strict=True))
    header = ["Molecule Name", "Product Mz", "Isotope Label Type", "Replicate Name", "Sample Type"]
    rows = [[*header, *study.clinical, "Retention Time", "Area"]]
    for *transition, cells in _list_transitions(study):
        rows += [[*transition, *r, 4.2, cell] for r, cell in zip(records, cells, strict=True)]
    write_rows(path, rows, ",")


def write_skyline_pivoted(path, study):
    suffixes = ["Sample Type", *study.clinical, "Background Area", "Area"]
    header = [f"{sample} {suffix}" for sample in study.injections.index for suffix in suffixes]
    annotations = [study.get_types("Unknown", "Solvent"), *map(study.get_field, study.clinical)]
    rows = [["Molecule", "Product Mz", "Isotope Label Type", *header]]
    for *transition, cells in _list_transitions(study):
        records = zip(*annotations, [2] * len(cells), cells, strict=True)
        rows.append([*transition, *(cell for record in records for cell in record)])
    write_rows(path, rows, ",")


def write_long_table(path, study):
    """Undetected species have no row, and the organism is in a column named Species."""
    rows = [["Sample ID", "Species", *study.clinical, "Lipid", "Concentration (µM)"]]
    for (sample, name), value in study.values.stack().dropna().items():
        rows.append([sample, "human", *study.clinical.loc[sample], name, value])
    write_rows(path, rows, ";")


def write_mztab(path, study):
    numbers = range(1, len(study.injections) + 1)
    lines = ['COM\t"An unclosed quote', "MTD\tmzTab-version\t2.0.0-M"]
    records = zip(numbers, study.injections.index, study.get_field("UPDRS III"), strict=True)
    for number, name, score in records:
        lines += [
            f"MTD\tsample[{number}]\t{name}",
            f"MTD\tsample[{number}]-custom[1]\t[,, UPDRS III, {score}]",
            f"MTD\tassay[{number}]\trun {number}",
            f"MTD\tassay[{number}]-sample_ref\tsample[{number}]",
        ]
    labels = pd.Series([*study.clinical["Diagnosis"], "QC"], numbers)
    for index, label in enumerate(labels.unique(), 1):
        assays = " | ".join(f"assay[{number}]" for number in labels.index[labels == label])
        lines.append(f"MTD\tstudy_variable[{index}]\t{label}")
        lines.append(f"MTD\tstudy_variable[{index}]-assay_refs\t{assays}")
    rows = [
        [
            "SMH",
            "chemical_name",
            *(f"abundance_assay[{n}]" for n in numbers),
            "abundance_study_variable[1]",
        ]
    ]
    features = [*study.list_species_rows("null"), ("null", [2] * len(numbers))]
    rows += [["SML", name, *cells, 5] for name, cells in features]
    path.write_text("\n".join([*lines, "", *("\t".join(map(str, row)) for row in rows)]))


def _list_mwtab_samples(study):
    labels = [*study.clinical["Diagnosis"], "Quality control"]
    return zip(study.injections.index, labels, study.get_field("UPDRS III"), strict=True)


def write_mwtab_text(path, study):
    """Trailing empty cells are omitted, and a factor has a colon in its value."""
    lines = ["#METABOLOMICS WORKBENCH STUDY_ID:ST000001", 'PR:PROJECT_TITLE  \t"An unclosed quote']
    lines += [
        f"SUBJECT_SAMPLE_FACTORS \t-\t{name}\tDiagnosis:{label} | Hour:08:00\tUPDRS III={score};"
        for name, label, score in _list_mwtab_samples(study)
    ]
    rows = [("Samples", study.injections.index), *study.list_species_rows(""), ("Glycine", [1])]
    lines += ["MS_METABOLITE_DATA:UNITS\tuM", "MS_METABOLITE_DATA_START"]
    lines += ["\t".join([name, *map(str, cells)]).rstrip() for name, cells in rows]
    path.write_text("\n".join([*lines, "MS_METABOLITE_DATA_END", "#END"]))


def write_mwtab_json(path, study):
    """Two concatenated analyses, which share a species."""
    samples = [
        {
            "Subject ID": "SU000001",
            "Sample ID": name,
            "Factors": {"Diagnosis": label},
            "Additional sample data": {"UPDRS III": str(score)},
        }
        for name, label, score in _list_mwtab_samples(study)
    ]
    features = study.list_species_rows("")
    weaker_feature = features[0][0], [0.5] * len(samples)
    documents = [
        {
            "METABOLOMICS WORKBENCH": {"STUDY_ID": "ST000001"},
            "SUBJECT_SAMPLE_FACTORS": samples,
            "MS_METABOLITE_DATA": {
                "Units": "uM",
                "Data": [
                    {"Metabolite": name, **dict(zip(study.injections.index, cells, strict=True))}
                    for name, cells in analysis
                ],
            },
        }
        for analysis in (features[:2], [weaker_feature, *features[2:]])
    ]
    path.write_text("\n".join(map(json.dumps, documents)))


WRITERS = {
    write_metidq: "Biocrates",
    write_webidq: "Biocrates",
    write_msdial: "MS-DIAL",
    write_lipidsearch4: "LipidSearch",
    write_lipidsearch5: "LipidSearch",
    write_metabolon_matrix: "Metabolon",
    write_metabolon_sheets: "Metabolon",
    write_skyline_long: "Skyline",
    write_skyline_pivoted: "Skyline",
    write_long_table: "long table",
    write_mztab: "mzTab-M",
    write_mwtab_text: "mwTab",
    write_mwtab_json: "mwTab",
}
