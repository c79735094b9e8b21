IMAGES = SETTINGS["images"]


checkpoint convert_images:
    """Convert the new series to BIDS, and list every series with its status."""
    input:
        rules.simulate_images.output.download if PLAN.is_demo else [],
        sentinel=STATE_SENTINEL,
    output:
        series=f"{RESULTS}/bids/series.tsv",
        scans=f"{RESULTS}/imaging/work/scans.json",
        summary=f"{RESULTS}/features/images.json",
    log:
        f"{RESULTS}/logs/convert_images.log",
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        mem_mb=RESOURCES.scale_by_size(8000, 0.05, "convert_images"),
        runtime=RESOURCES.scale_by_size(20, 0.002, "convert_images"),
    params:
        code=build_code_param("images/convert.py"),
        content=build_content_param("convert_images"),
        images=get_image_directory,
        settings=wrap_literal_param(
            {name: value for name, value in IMAGES.items() if name != "max_gap_days"}
        ),
        missing_files=lambda wildcards: list_missing_images(
            Path(rules.convert_images.output.scans), Path(RESULTS, "bids")
        ),
    script:
        "../scripts/images/convert.py"
