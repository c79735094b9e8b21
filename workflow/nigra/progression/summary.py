"""The headline figures of progression/summary.json."""

import logging
from typing import Any

from nigra.core.categories import SUBTYPES
from nigra.stats.verdicts import Verdict, decide_gain

logger = logging.getLogger(__name__)

Summary = dict[str, Any]

_EVIDENCE_KEYS = """verdict clusters_p power power_sds overlap_power overlap_power_sds
converged_agrees converged_ari""".split()
_REPLICATION_KEYS = """severity_only gain_over_severity detectable_gain auc_permuted_baseline
follow_up_only ari_with_refit ari_without_clusters""".split()


def build_summary(
    space: Summary, prediction: Summary, evidence: Summary, replication: Summary | None = None
) -> Summary:
    """Combine the stages' summaries into the content of summary.json. Undefined AUCs are None.

    `space`, `prediction`, `evidence` and `replication` are the contents of the JSON files of those
    names. `replication` is None without a second cohort.
    """
    logger.info("verdict: %s (p = %.3f)", evidence["verdict"], evidence["clusters_p"])
    by_month = {row["month"]: row["auc"] for row in prediction["by_month"]}
    aucs = {
        "auc_baseline": by_month[0],
        "auc_year1": by_month.get(12),
        "auc_severity_only": prediction["severity_only"],
        "auc_shuffled": prediction["shuffled"],
    }
    gain = prediction["gain_over_severity"]
    return {
        **{name: auc and auc["value"] for name, auc in aucs.items()},
        "intervals": {name: auc and [auc["low"], auc["high"]] for name, auc in aucs.items()},
        "prediction_verdict": decide_gain(gain, positive=Verdict.BEATS_SEVERITY),
        "detectable_gain": prediction["detectable_gain"],
        **{key: evidence[key] for key in _EVIDENCE_KEYS},
        "sizes": dict(zip(SUBTYPES, space["sizes"], strict=True)),
        "replication": _summarize_replication(replication),
    }


def _summarize_replication(replication: Summary | None) -> Summary | None:
    if replication is None or replication["obstacle"]:
        return None
    auc = replication["by_month"][0]["auc"]
    return {"auc_baseline": auc} | {key: replication[key] for key in _REPLICATION_KEYS}
