MORPHOMETRY = SETTINGS["morphometry"]


checkpoint morphometry_atlases:
    """Download or locate the atlases, and resample them to the working grid."""
    input:
        rules.simulate_images.output.atlases if PLAN.is_demo else [],
        sentinel=STATE_SENTINEL,
    output:
        template=f"{RESULTS}/morphometry/work/standard.npz",
        regions=f"{RESULTS}/morphometry/work/regions.npz",
        map_slices=f"{RESULTS}/morphometry/work/pd_ica_slices.npy",
        summary=f"{RESULTS}/morphometry/atlases.json",
    log:
        f"{RESULTS}/logs/morphometry_atlases.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(4000),
        runtime=RESOURCES.scale_by_size(30),
    params:
        code=build_code_param("morphometry/atlases.py"),
        content=build_content_param("morphometry_atlases"),
        atlas_directory=get_atlas_directory,
        downloads=f"{RESULTS}/atlases",
        voxel_mm=float(MORPHOMETRY["voxel_mm"]),
        nuclei=MORPHOMETRY["nuclei"],
        needs_ants=bool(MORPHOMETRY["labelled_heads"]),
    script:
        "../scripts/morphometry/atlases.py"


rule morphometry_register:
    """Build a subject's template, and register it and the scans to MNI space."""
    input:
        template=build_atlas_input("template"),
        sentinel=STATE_SENTINEL,
    output:
        registration=directory(f"{RESULTS}/morphometry/work/visits/{{subject}}"),
    log:
        f"{RESULTS}/logs/morphometry_register/{{subject}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_t1_scans(3000, 500),
        runtime=RESOURCES.scale_by_t1_scans(240 if MORPHOMETRY["labelled_heads"] else 15, 10),
    params:
        code=build_code_param("morphometry/register.py"),
        scans=lambda wildcards: CHECKPOINTS.list_registration_scans(wildcards.subject),
        template_digest=lambda wildcards: CHECKPOINTS.get_atlas_digest("standard"),
        bids=f"{RESULTS}/bids",
        content=build_content_param("morphometry_register"),
        labeled_heads=wrap_literal_param(MORPHOMETRY["labelled_heads"]),
        seed=SETTINGS["seed"],
    script:
        "../scripts/morphometry/register.py"


rule morphometry_thickness:
    """Segment a subject's scans, and measure cortical thickness in those that pass QC."""
    input:
        template=build_atlas_input("template"),
        registration=rules.morphometry_register.output.registration,
    output:
        maps=directory(f"{RESULTS}/morphometry/{{subject}}"),
        qc_images=directory(f"{RESULTS}/qc/morphometry/pictures/{{subject}}"),
    log:
        f"{RESULTS}/logs/morphometry_thickness/{{subject}}.log",
    conda:
        ENVIRONMENT
    threads: 2 if MORPHOMETRY["thickness"] == "direct" and MORPHOMETRY["voxel_mm"] < 2 else 1
    resources:
        mem_mb=RESOURCES.scale_by_t1_scans(3000),
        runtime=RESOURCES.scale_by_t1_scans(5, 10),
    params:
        code=build_code_param("morphometry/thickness.py"),
        method=MORPHOMETRY["thickness"],
    script:
        "../scripts/morphometry/thickness.py"


rule morphometry_measure:
    """Measure a subject's scans in the regions of each atlas."""
    input:
        template=build_atlas_input("template"),
        regions=build_atlas_input("regions"),
        registration=rules.morphometry_register.output.registration,
        maps=rules.morphometry_thickness.output.maps,
    output:
        features=f"{RESULTS}/morphometry/work/features/{{subject}}.json",
    log:
        f"{RESULTS}/logs/morphometry_measure/{{subject}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_t1_scans(1500),
        runtime=RESOURCES.scale_by_t1_scans(5, 1),
    params:
        code=build_code_param("morphometry/measure.py"),
        regions_digest=lambda wildcards: CHECKPOINTS.get_atlas_digest("regions"),
        volume_method=MORPHOMETRY["volumes"],
    script:
        "../scripts/morphometry/measure.py"


rule morphometry_gather:
    """Apply the QC ratings, and write the features of all subjects."""
    input:
        features=list_measurements,
        atlases=rules.morphometry_atlases.output.summary,
    output:
        thickness=f"{RESULTS}/features/thickness.parquet",
        volumes=f"{RESULTS}/features/volumes.parquet",
        scans=f"{RESULTS}/features/t1_scans.parquet",
        summary=f"{RESULTS}/morphometry/summary.json",
        qc_table=f"{RESULTS}/qc/morphometry/scans.tsv",
        unused_columns=f"{RESULTS}/qc/morphometry/unused_columns.tsv",
    log:
        f"{RESULTS}/logs/morphometry_gather.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 10),
        runtime=RESOURCES.scale_by_size(10, 0.1),
    params:
        code=build_code_param("morphometry/gather.py"),
        content=build_content_param("morphometry_gather"),
        scans=lambda wildcards: CHECKPOINTS.list_scans("t1"),
        simulated=lambda wildcards: CHECKPOINTS.read_summary("convert_images")["simulated"],
        max_gap_days=SETTINGS["images"]["max_gap_days"],
        ratings=wrap_literal_param(MORPHOMETRY["ratings"]),
        table_settings=build_table_param("morphometry_gather"),
    script:
        "../scripts/morphometry/gather.py"
