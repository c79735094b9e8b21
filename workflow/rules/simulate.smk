SCAN_COUNT_SETTINGS = ["dat_people", "t1_people"]


rule simulate:
    """Write simulated PPMI and PDBP downloads, with their ground truth."""
    input:
        sentinel=STATE_SENTINEL,
    output:
        download=directory("results/demo/download"),
        truth="results/demo/truth.parquet",
        pdbp=directory("results/demo/download_pdbp"),
        pdbp_truth="results/demo/truth_pdbp.parquet",
    log:
        "results/demo/logs/simulate.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500 + SETTINGS["simulation"]["people"] // 2),
        runtime=RESOURCES.scale_by_size(10),
    params:
        code=build_code_param("simulate/downloads.py"),
        seed=SETTINGS["seed"],
        simulation={n: v for n, v in SETTINGS["simulation"].items() if n not in SCAN_COUNT_SETTINGS},
    script:
        "../scripts/simulate/downloads.py"


rule simulate_lipids:
    """Write simulated lipids for some simulated participants, with effects in three classes."""
    input:
        sentinel=STATE_SENTINEL,
    output:
        export=directory("results/demo/download_lipids"),
    log:
        "results/demo/logs/simulate_lipids.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500 + SETTINGS["simulation"]["people"] // 2),
        runtime=RESOURCES.scale_by_size(10),
    params:
        code=build_code_param("simulate/lipids.py"),
        seed=SETTINGS["seed"],
        simulation={name: SETTINGS["simulation"][name] for name in ["people", "separation"]},
    script:
        "../scripts/simulate/lipids.py"


rule simulate_images:
    """Write simulated scans for some simulated participants, as an IDA download."""
    input:
        sentinel=STATE_SENTINEL,
    output:
        download=directory("results/demo/download_images"),
        truth="results/demo/truth_images.parquet",
        atlases=directory("results/demo/download_atlases"),
    log:
        "results/demo/logs/simulate_images.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500),
        runtime=RESOURCES.scale_by_size(30),
    params:
        code=build_code_param("simulate/images.py"),
        seed=SETTINGS["seed"],
        simulation={
            name: SETTINGS["simulation"][name]
            for name in ["people", "separation", *SCAN_COUNT_SETTINGS]
        },
    script:
        "../scripts/simulate/images.py"
