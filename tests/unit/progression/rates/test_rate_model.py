import numpy as np
import pandas as pd
import pytest

from nigra.progression.rates.rate_model import fit_rates


def test_fit_rates_is_unbiased_under_medication_and_dropout():
    rng = np.random.default_rng(0)
    rate, start = rng.normal(2, 1, 600), rng.uniform(0.5, 4, 600)
    metadata = pd.DataFrame(
        {"participant": np.arange(600).repeat(6), "years": np.tile(np.arange(6.0), 600)}
    )
    metadata["years"] += np.where(metadata["years"] > 0, rng.uniform(-0.3, 0.3, 3600), 0)
    is_treated = metadata["years"] > start.repeat(6)
    metadata["state"] = np.where(is_treated, rng.choice(["off", "on"], 3600), "untreated")
    position = (
        rng.normal(20, 3, 600).repeat(6)
        + rate.repeat(6) * metadata["years"]
        + rng.normal(0, 1, 3600)
    )
    position += metadata["state"].map({"untreated": 0, "off": -1, "on": -5})
    # Patients drop out after their first visit above a severity threshold.
    has_dropped_out = (
        (position > 26)
        .groupby(metadata["participant"])
        .transform(lambda is_severe: is_severe.shift(fill_value=False).cummax())
    )
    fit = fit_rates(metadata[~has_dropped_out], position[~has_dropped_out].to_frame("motor"))
    (actual,) = fit.summary
    assert has_dropped_out.mean() > 0.15
    assert actual["rate"]["low"] < rate.mean() < actual["rate"]["high"]
    assert actual["states"]["on"]["value"] == pytest.approx(-5, abs=0.25)
    assert (
        0.92
        < (
            abs(fit.participant_rates["rate"] - rate) < 1.96 * fit.participant_rates["rate_se"]
        ).mean()
        < 0.98
    )
