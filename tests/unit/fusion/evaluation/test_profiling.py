import numpy as np
import pandas as pd

from nigra.fusion.evaluation.profiling import profile_biotypes
from nigra.tables.frames import read_frame
from tests.unit.fusion.cohorts import draw_frames


def test_profile_biotypes_detects_planted_marker_and_confounder():
    frames, labels = draw_frames(60)
    features = pd.concat(frames, axis="columns", names=["view", "feature"])
    noise = np.random.default_rng(0).normal(size=(3, 60))
    markers = pd.DataFrame({"atrophy": 3 * labels + noise[0], "dose": 2.5})
    participants = pd.DataFrame({"age": 60 + 5 * labels + noise[1]}).reset_index()
    result = profile_biotypes(
        features,
        labels + 1,
        frames["a"].iloc[:, :2].set_axis(["axis1", "axis2"], axis="columns"),
        coassignment=np.equal.outer(labels.to_numpy(), labels.to_numpy()).astype(float),
        marker_table=read_frame(markers, "markers"),
        scan_markers=pd.DataFrame({"pd_ica": noise[2]}, labels.index),
        cohort_tables={"participants": participants},
        seed=0,
        view_table=pd.DataFrame(
            {"scanner": labels.astype("str"), "field_strength": 1.5 + 1.5 * (labels > 0)}
        ).reset_index(),
    )
    q_values = result.profiles.query("~clustered").set_index("feature")["q"]
    assert q_values["atrophy"] < 1e-6 < 1e-3 < q_values["pd_ica"]
    assert result.unused_columns["column"].tolist() == ["dose"]
    p_values = {row["name"]: row["p"] for row in result.summary["confounds"]}
    assert p_values["age"] < 1e-6
    assert max(p_values["scanner"], p_values["field_strength"]) < 0.01
    assert p_values["site"] is p_values["views"] is None
