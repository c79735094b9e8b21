"""Assertions that a run recovers the truth that the simulator planted."""

from sklearn.metrics import adjusted_rand_score


def assert_fusion_recovered(project, truth):
    """The clusters overlap: even from the planted axes, the ARI is only about 0.88."""
    score, correlations = project.measure_recovery(truth)
    assert score > 0.7
    assert min(correlations) > 0.85


def assert_progression_recovered(project, truth, pdbp_truth):
    """The planted subtypes overlap, and a rate rests on six noisy visits at most."""
    for name, planted in [("subtypes", truth), ("pdbp_subtypes", pdbp_truth)]:
        merged = project.read_table(f"progression/{name}").merge(planted, on="participant")
        assert len(merged) > 100
        assert adjusted_rand_score(merged["subtype_x"], merged["subtype_y"]) > 0.55
        assert (merged["subtype_x"] == merged["subtype_y"]).mean() > 0.8
    pace = project.read_table("progression/pace").merge(truth)
    for axis, min_correlation in [("motor", 0.75), ("cognitive", 0.4), ("sleep", 0.55)]:
        rows = pace[pace["axis"] == axis]
        assert set(rows["participant"]) == set(truth.query("arm == 'de_novo'")["participant"])
        assert rows["rate"].corr(rows[f"{axis}_rate"]) > min_correlation
    summary = project.read_summary("progression/summary")
    # With about 130 completers, the unimodality test detects these subtypes in few cohorts.
    assert project.read_summary("progression/evidence")["not_gaussian"]
    assert summary["auc_year1"] > summary["auc_baseline"] > 0.85
    assert abs(summary["auc_shuffled"] - 0.5) < 0.07
    replication = summary["replication"]
    assert replication["auc_baseline"]["low"] > 0.8 > replication["auc_permuted_baseline"]["high"]
    assert replication["follow_up_only"]["auc"]["low"] > 0.8
    assert replication["ari_without_clusters"]["value"] > 0.2
