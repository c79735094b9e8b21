DATSCAN = SETTINGS["datscan"]
LATENT_SIZES = sorted(DATSCAN["dimensions"])
VOLUME_DIRECTORY = f"{RESULTS}/datscan/work/volumes"


rule datscan_prepare:
    """Align, quality-check and normalize one batch of DaT scans."""
    input:
        lambda wildcards: ancient(RULE_GRAPH.wait_for_checkpoint("convert_images").scans),
        sentinel=STATE_SENTINEL,
    output:
        table=f"{VOLUME_DIRECTORY}/{{batch}}.parquet",
        volumes=f"{VOLUME_DIRECTORY}/{{batch}}.npy",
        qc_images=directory(f"{RESULTS}/qc/datscan/pictures/{{batch}}"),
    log:
        f"{RESULTS}/logs/datscan_prepare/{{batch}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_dat_scans(2500, 5),
        runtime=RESOURCES.scale_by_dat_scans(10, 0.05),
    params:
        code=build_code_param("datscan/prepare.py"),
        scans=lambda wildcards: CHECKPOINTS.group_dat_scans().get(int(wildcards.batch), []),
        bids=f"{RESULTS}/bids",
        flip=sorted(DATSCAN["flip"]),
    script:
        "../scripts/datscan/prepare.py"


checkpoint datscan_check:
    """Collect the QC results of the DaT scans, and decide whether enough of them pass."""
    input:
        unpack(get_prepared_scans),
    output:
        scans=f"{RESULTS}/datscan/work/scans.parquet",
        qc_table=f"{RESULTS}/qc/datscan/scans.tsv",
        summary=f"{RESULTS}/datscan/preparation.json",
    log:
        f"{RESULTS}/logs/datscan_check.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500),
        runtime=RESOURCES.scale_by_size(10),
    params:
        code=build_code_param("datscan/check.py"),
        results=list_datscan_results,
    script:
        "../scripts/datscan/check.py"


rule datscan_train:
    """Train the variational autoencoder with one latent dimension, on one half of the data."""
    input:
        scans=get_training_scans,
        sentinel=STATE_SENTINEL,
    output:
        weights=f"{RESULTS}/datscan/work/networks/{{half}}_{{size}}.npz",
        record=f"{RESULTS}/datscan/work/networks/{{half}}_{{size}}.json",
    log:
        f"{RESULTS}/logs/datscan_train/{{half}}_{{size}}.log",
    wildcard_constraints:
        half="first|second",
    conda:
        ENVIRONMENT
    threads: 16 if DATSCAN["model"] == "paper" else 1
    resources:
        mem_mb=(
            RESOURCES.scale_by_dat_scans(8000, 5)
            if DATSCAN["model"] == "paper"
            else RESOURCES.scale_by_dat_scans(3000, 1)
        ),
        runtime=RESOURCES.estimate_training_minutes,
        gpu=DATSCAN["gpus"],
    params:
        code=build_code_param("datscan/train.py"),
        scans=lambda wildcards: read_dat_summary()["digests"][wildcards.half],
        volumes=VOLUME_DIRECTORY,
        seed=SETTINGS["seed"],
        model=DATSCAN["model"],
        overrides={name: DATSCAN[name] for name in ["beta", "epochs"]},
    script:
        "../scripts/datscan/train.py"


rule datscan_encode:
    """Compute every scan's latent means and principal components."""
    input:
        scans=rules.datscan_check.output.scans,
        first_weights=expand(rules.datscan_train.output.weights, half="first", size=LATENT_SIZES),
        first_records=expand(rules.datscan_train.output.record, half="first", size=LATENT_SIZES),
        second_weights=expand(rules.datscan_train.output.weights, half="second", size=LATENT_SIZES),
        second_records=expand(rules.datscan_train.output.record, half="second", size=LATENT_SIZES),
    output:
        latents=f"{RESULTS}/datscan/latents.parquet",
        second_latents=f"{RESULTS}/datscan/work/second_latents.parquet",
        summary=f"{RESULTS}/datscan/training.json",
    log:
        f"{RESULTS}/logs/datscan_encode.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_dat_scans(4000, 8),
        runtime=RESOURCES.scale_by_dat_scans(10, 0.02),
    params:
        code=build_code_param("datscan/encode.py"),
        volumes=VOLUME_DIRECTORY,
    script:
        "../scripts/datscan/encode.py"


rule datscan_visits:
    """Match the scans to participants and visits, and check their left-right orientation."""
    input:
        **STEP_INPUTS.get_cohort_inputs("participants", "scores", "dat"),
        scans=rules.datscan_check.output.scans,
        converted=rules.convert_images.output.summary,
    output:
        cohort=f"{RESULTS}/datscan/work/cohort.parquet",
        ratios=f"{RESULTS}/datscan/binding_ratios.parquet",
        summary=f"{RESULTS}/datscan/matching.json",
        exclusions=f"{RESULTS}/qc/datscan/left_out.tsv",
    log:
        f"{RESULTS}/logs/datscan_visits.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 5),
        runtime=RESOURCES.scale_by_size(10, 0.1),
    params:
        code=build_code_param("datscan/visits.py"),
        outcomes=DATSCAN["outcomes"],
        max_gap_days=IMAGES["max_gap_days"],
    script:
        "../scripts/datscan/visits.py"


rule datscan_regress:
    """Predict one score by cross-fitting, and evaluate the baselines and the paper's protocol."""
    input:
        latents=[rules.datscan_encode.output.latents, rules.datscan_encode.output.second_latents],
        training=rules.datscan_encode.output.summary,
        ratios=rules.datscan_visits.output.ratios,
        cohort=rules.datscan_visits.output.cohort,
    output:
        summary=f"{RESULTS}/datscan/work/outcomes/{{outcome}}.json",
        predictions=f"{RESULTS}/datscan/work/outcomes/{{outcome}}.parquet",
        predictor=f"{RESULTS}/datscan/work/predictors/{{outcome}}.json",
    log:
        f"{RESULTS}/logs/datscan_regress/{{outcome}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 5),
        runtime=RESOURCES.scale_by_size(20, 5),
    params:
        code=build_code_param("datscan/regress.py"),
        seed=SETTINGS["seed"],
    script:
        "../scripts/datscan/regress.py"


rule datscan_summary:
    """Collect the outcomes' results, decode a latent traversal, and save the model."""
    input:
        summaries=expand(rules.datscan_regress.output.summary, outcome=DATSCAN["outcomes"]),
        predictions=expand(rules.datscan_regress.output.predictions, outcome=DATSCAN["outcomes"]),
        predictors=expand(rules.datscan_regress.output.predictor, outcome=DATSCAN["outcomes"]),
        weights=rules.datscan_encode.input.first_weights,
        latents=rules.datscan_encode.output.latents,
        training=rules.datscan_encode.output.summary,
        matching=rules.datscan_visits.output.summary,
        cohort=rules.datscan_visits.output.cohort,
        ratios=rules.datscan_visits.output.ratios,
    output:
        summary=f"{RESULTS}/datscan/summary.json",
        details=f"{RESULTS}/datscan/details.json",
        predictions=f"{RESULTS}/datscan/predictions.parquet",
        traversal=f"{RESULTS}/datscan/traversal.npy",
        model=f"{RESULTS}/datscan/work/model/datscan.json",
        audit=PLAN.get_audit_path("datscan"),
        weights=f"{RESULTS}/datscan/work/model/datscan_encoders.npz",
    log:
        f"{RESULTS}/logs/datscan_summary.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(2000, 4),
        runtime=RESOURCES.scale_by_size(10, 0.1),
    params:
        code=build_code_param("datscan/summary.py"),
        outcomes=DATSCAN["outcomes"],
    script:
        "../scripts/datscan/summary.py"
