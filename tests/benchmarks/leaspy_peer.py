"""Run leaspy's Parkinson example, and forecast its test participants from a landmark.

This runs in leaspy's environment, without Nigra: `python leaspy_peer.py DIRECTORY LANDMARK FOLD`.
The 200 participants form five consecutive folds, of which 4 is the example's test set.
It writes visits.csv, with each forecast beside the observed value, and seconds.txt.
"""

import sys
import time
from pathlib import Path

from leaspy.datasets import load_dataset
from leaspy.io.data import Data
from leaspy.models import LogisticModel

SCORES = ["MDS1_total", "MDS2_total", "MDS3_off_total"]

output_directory, landmark = Path(sys.argv[1]), float(sys.argv[2])
visits = load_dataset("parkinson")[SCORES]
rows = visits.reset_index()
rows["month"] = (12 * (rows["TIME"] - rows.groupby("ID")["TIME"].transform("min"))).round(2)
rows["is_test"] = (rows["ID"].str[-3:].astype(int) - 1) // 40 == int(sys.argv[3])
is_future = (rows["is_test"] & (rows["month"] > landmark)).to_numpy()
is_test = rows["is_test"].to_numpy()

# The model, algorithms, iteration count and seeds are those of the example.
start_time = time.process_time()
model = LogisticModel(name="parkinson", source_dimension=2)
model.fit(
    Data.from_dataframe(visits[~is_test]), "mcmc_saem", seed=0, n_iter=100, progress_bar=False
)
history = Data.from_dataframe(visits[is_test & ~is_future])
parameters = model.personalize(history, "scipy_minimize", seed=0, progress_bar=False)
forecasts = model.estimate(visits.index[is_future], parameters)
(output_directory / "seconds.txt").write_text(str(time.process_time() - start_time))

rows.loc[is_future, [f"leaspy_{name}" for name in SCORES]] = forecasts[SCORES].to_numpy()
rows.to_csv(output_directory / "visits.csv", index=False)
