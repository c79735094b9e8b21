FUSION = SETTINGS["fusion"]
GRID_POINT_COUNT = FUSION["k"]["count"] * FUSION["mu"]["count"]
GRID_BATCH_COUNT = min(FUSION["batches"], FUSION["k"]["count"])
# Comparisons on the full grid run in parallel, so each needs fewer jobs.
COMPARISON_BATCH_COUNT = math.ceil(GRID_BATCH_COUNT / 4) if GRID_POINT_COUNT > 1000 else 1


checkpoint fusion_prepare:
    """Filter, harmonize (ComBat), adjust and standardize the views, if the data suffice."""
    input:
        unpack(get_view_inputs),
        sentinel=STATE_SENTINEL,
    output:
        prepared=f"{RESULTS}/fusion/prepared.parquet",
        views=f"{RESULTS}/fusion/views.parquet",
        auxiliary=f"{RESULTS}/fusion/work/auxiliary.parquet",
        unadjusted=f"{RESULTS}/fusion/work/unadjusted.parquet",
        markers=f"{RESULTS}/fusion/work/scan_markers.parquet",
        preprocessors=f"{RESULTS}/fusion/work/preprocessors.json",
        summary=f"{RESULTS}/fusion/preparation.json",
        flow=f"{RESULTS}/fusion/flow.tsv",
        dropped=f"{RESULTS}/fusion/dropped_features.tsv",
        exclusions=f"{RESULTS}/qc/fusion/left_out.tsv",
        unused_columns=f"{RESULTS}/qc/fusion/unused_columns.tsv",
    log:
        f"{RESULTS}/logs/fusion_prepare.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(3000, 40, "fusion_prepare"),
        runtime=RESOURCES.scale_by_size(15, 0.2, "fusion_prepare"),
    params:
        code=build_code_param("fusion/prepare.py"),
        content=build_content_param("fusion_prepare"),
        views=wrap_literal_param(FUSION["views"]),
        scales=wrap_literal_param(FUSION["scales"]),
        table_settings=build_table_param("fusion_prepare"),
        partial_views=FUSION["partial_views"],
        mri_views=wrap_literal_param(FUSION["mri_views"]),
        cohorts=PLAN.fusion_cohorts,
        cohort_views=FUSION["cohort_views"],
        groups=wrap_literal_param(FUSION["groups"]),
        drop_outliers=FUSION["drop_outliers"],
        results=build_result_names_param("fusion"),
    script:
        "../scripts/fusion/prepare.py"


# The wildcard `comparison_directory` is empty for the main grid. With grid_search: full, the rules
# that have it also serve every comparison.
rule fusion_distances:
    """Select a grid's participants and features, and compute each view's distances."""
    input:
        build_check_input(get_grid_spec),
        prepared=rules.fusion_prepare.output.prepared,
        auxiliary=rules.fusion_prepare.output.auxiliary,
        summary=rules.fusion_prepare.output.summary,
    output:
        distances=f"{RESULTS}/fusion/{{comparison_directory}}work/distances.npy",
        features=f"{RESULTS}/fusion/{{comparison_directory}}work/features.npz",
    log:
        f"{RESULTS}/logs/{{comparison_directory}}fusion_distances.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(2000, 100),
        runtime=RESOURCES.scale_by_size(10, 0.2),
    params:
        code=build_code_param("fusion/distances.py"),
        spec=get_grid_spec,
    script:
        "../scripts/fusion/distances.py"


rule fusion_grid:
    """Run similarity network fusion and spectral clustering on a batch of the (K, mu) grid."""
    input:
        distances=rules.fusion_distances.output.distances,
    output:
        labels=f"{RESULTS}/fusion/{{comparison_directory}}work/labels/{{batch}}.npy",
    log:
        f"{RESULTS}/logs/{{comparison_directory}}fusion_grid/{{batch}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 5),
        runtime=RESOURCES.scale_by_size(10, 0.0005 * GRID_POINT_COUNT / COMPARISON_BATCH_COUNT),
    params:
        code=build_code_param("fusion/grid.py"),
        k=FUSION["k"],
        mu=FUSION["mu"],
        batches=count_grid_batches,
        update_rule=FUSION["update"],
        clusters=sorted(FUSION["clusters"]),
        seed=SETTINGS["seed"],
    script:
        "../scripts/fusion/grid.py"


# A progressive search runs these two rules for each lattice, instead of fusion_grid and
# fusion_embed. Every lattice is planned, and the jobs of those after convergence fuse nothing.
rule fusion_lattice:
    """Fuse, cluster and embed one batch of the new points of a lattice."""
    input:
        unpack(get_previous_search),
        distances=get_main_grid_path(rules.fusion_distances.output.distances),
    output:
        batch=f"{RESULTS}/fusion/work/lattices/{{size}}/{{batch}}.npz",
    log:
        f"{RESULTS}/logs/fusion_lattice/{{size}}_{{batch}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 5),
        runtime=RESOURCES.scale_by_size(20, 1 / FUSION["batches"]),
    params:
        code=build_code_param("fusion/search/lattice.py"),
        k=FUSION["k"],
        mu=FUSION["mu"],
        batches=lambda wildcards: count_lattice_batches(wildcards["size"]),
        update_rule=FUSION["update"],
        clusters=sorted(FUSION["clusters"]),
        seed=SETTINGS["seed"],
    script:
        "../scripts/fusion/search/lattice.py"


rule fusion_convergence:
    """Compare the biotypes and axes of a lattice with those of the next coarser one."""
    input:
        unpack(get_previous_search),
        batches=list_lattice_batches,
        features=get_main_grid_path(rules.fusion_distances.output.features),
    output:
        search=f"{RESULTS}/fusion/work/lattices/{{size}}/search.json",
        labels=f"{RESULTS}/fusion/work/lattices/{{size}}/labels.npy",
        embeddings=f"{RESULTS}/fusion/work/lattices/{{size}}/embeddings.npz",
    log:
        f"{RESULTS}/logs/fusion_convergence/{{size}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_fused_pairs(1500, 15),
        runtime=RESOURCES.scale_by_size(10, 0.2),
    params:
        code=build_code_param("fusion/search/convergence.py"),
        k=FUSION["k"],
        mu=FUSION["mu"],
        seed=SETTINGS["seed"],
    script:
        "../scripts/fusion/search/convergence.py"


rule fusion_consensus:
    """Find the stable region of the grid, and derive biotypes by consensus clustering."""
    input:
        unpack(get_consensus_inputs),
        features=rules.fusion_distances.output.features,
    output:
        biotypes=f"{RESULTS}/fusion/{{comparison_directory}}biotypes.parquet",
        stability=f"{RESULTS}/fusion/{{comparison_directory}}stability.parquet",
        coassignment=f"{RESULTS}/fusion/{{comparison_directory}}coassignment.npy",
        summary=f"{RESULTS}/fusion/{{comparison_directory}}consensus.json",
        stable=f"{RESULTS}/fusion/{{comparison_directory}}work/stable.npy",
        partitions=f"{RESULTS}/fusion/{{comparison_directory}}work/partitions.npy",
    log:
        f"{RESULTS}/logs/{{comparison_directory}}fusion_consensus.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 20),
        runtime=RESOURCES.scale_by_size(20, 0.2),
    params:
        code=build_code_param("fusion/consensus.py"),
        k=FUSION["k"],
        mu=FUSION["mu"],
        clusters=sorted(FUSION["clusters"]),
        seed=SETTINGS["seed"],
    script:
        "../scripts/fusion/consensus.py"


rule fusion_embed:
    """Compute the diffusion maps of one batch of the stable networks."""
    input:
        distances=rules.fusion_distances.output.distances,
        stable=rules.fusion_consensus.output.stable,
    output:
        embeddings=f"{RESULTS}/fusion/{{comparison_directory}}work/embeddings/{{batch}}.npz",
    log:
        f"{RESULTS}/logs/{{comparison_directory}}fusion_embed/{{batch}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 5),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("fusion/embed.py"),
        k=FUSION["k"],
        mu=FUSION["mu"],
        batches=count_embedding_batches,
        update_rule=FUSION["update"],
    script:
        "../scripts/fusion/embed.py"


rule fusion_axes:
    """Align the diffusion maps (Procrustes) and average them into axes."""
    input:
        embeddings=list_embeddings,
        features=rules.fusion_distances.output.features,
    output:
        axes=f"{RESULTS}/fusion/{{comparison_directory}}axes.parquet",
        components=f"{RESULTS}/fusion/{{comparison_directory}}components.parquet",
        summary=f"{RESULTS}/fusion/{{comparison_directory}}axes.json",
        aligned=f"{RESULTS}/fusion/{{comparison_directory}}work/aligned.npy",
    log:
        f"{RESULTS}/logs/{{comparison_directory}}fusion_axes.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 5),
        runtime=RESOURCES.scale_by_size(10, 0.1),
    params:
        code=build_code_param("fusion/axes.py"),
    script:
        "../scripts/fusion/axes.py"
