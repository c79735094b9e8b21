"""Result tables with a planted five-year change, as the four analyses write them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nigra.cross_analysis.inputs import (
    AnalysisResults,
    DatScanResults,
    FusionResults,
    LipidResults,
    PrognosisResults,
    ProgressionResults,
)
from nigra.cross_analysis.merge import run_cross_analysis
from nigra.stats.added_value.dataset import OutcomeDataset
from nigra.tables.store import get_features_or_empty

BASELINE_DATE = pd.Timestamp("2012-03-01")


@dataclass
class SimulatedCohort:
    """The inputs of `run_cross_analysis`, which a test may modify."""

    participants: pd.DataFrame
    scores: pd.DataFrame
    results: AnalysisResults

    def run_analysis(self, undated_is_baseline=False):
        return run_cross_analysis(
            self.participants,
            self.scores,
            self.results,
            undated_is_baseline=undated_is_baseline,
        )

    def compute_prognosis(self, undated_is_baseline=False):
        """Return the prognosis rows by outcome and predictor set."""
        rows = self.run_analysis(undated_is_baseline).summary["prognosis"]
        return {(row["outcome"], row["predictors"]): row for row in rows}


def draw_cohort(seed, effect, count=200, analyses=("fusion", "progression", "datscan", "lipids")):
    """Return `count` patients with the results of `analyses`.

    Axis 1 and the lipids reflect baseline severity. Only axis 2 predicts the change in MDS-UPDRS
    II, with a coefficient of `effect` residual SDs.
    """
    rng, identifiers = np.random.default_rng(seed), [f"p{index:04}" for index in range(count)]
    severity, rate, *noise = rng.normal(size=(10, count))
    keys = pd.DataFrame({"participant": identifiers})
    sex = rng.choice(["female", "male"], count)
    participants = keys.assign(cohort="own", group="pd", sex=sex, age=60 + 9 * noise[0])
    first = keys.assign(month=0.0, date=BASELINE_DATE, updrs2=8 + 3 * severity, moca=27 + noise[1])
    change = 6 + 2 * severity + 4 * (effect * rate + noise[2])
    middle = first.assign(
        month=12.0, date=pd.NaT, updrs2=first["updrs2"] + change / 5, moca=26.6 + noise[6]
    )
    last = first.assign(month=61.0, updrs2=first["updrs2"] + change, moca=25 + 2 * noise[3])
    scores = pd.concat(
        [get_features_or_empty("scores", None), first, middle, last.assign(date=pd.NaT)]
    )
    fold_ids = np.arange(count) % 2 - 1
    results = {
        "fusion": FusionResults(
            axes=keys.assign(axis1=severity + 0.3 * noise[4], axis2=rate),
            confidence=keys.assign(biotype=1 + (severity > 0), confidence=1.0),
            views=keys.assign(
                view="a", present=True, month=0.0, date=pd.Series(dtype="datetime64[ms]")
            ),
        ),
        "progression": ProgressionResults(
            cohort="own",
            subtypes=keys.assign(
                subtype=pd.qcut(change, 3, ["slow", "moderate", "fast"]).astype(str)
            ),
            rates=keys.assign(axis="motor", rate=change / 5),
        ),
        "datscan": DatScanResults(
            latents=pd.DataFrame(rng.normal(size=(count, 3))).add_prefix("latents3_"),
            training={"3": {"active": 3}},
            scans=keys.assign(
                clinical_id=identifiers, session="1", visit="", date=BASELINE_DATE, fold=fold_ids
            ),
        ),
        "lipids": LipidResults(
            predictions=keys.assign(sample=identifiers, outcome="y", predicted=severity + noise[5]),
            clinical=pd.concat(
                pd.DataFrame({"sample": identifiers, "name": name, "text": text, "value": np.nan})
                for name, text in [("Visit", "Baseline"), ("Gender", sex)]
            ),
            has_participant_column=False,
        ),
    }
    selected = AnalysisResults(**{name: results[name] for name in analyses})
    dataset = OutcomeDataset.from_follow_up(
        participants.set_index("participant"),
        scores.set_index(["participant", "month"])[["updrs2", "moca"]].sort_index(),
        ["updrs2", "moca"],
        {},
        landmark=0,
        horizon=60,
    )
    design = {"landmark": 0, "horizon": 60}
    summary = {"design": design, "tests": [], "curves": [], "absent": [], "tables": []}
    selected.prognosis = PrognosisResults(dataset.table, summary)
    return SimulatedCohort(participants, scores, selected)
