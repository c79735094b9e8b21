# The input and param functions of single analyses, which refer to their rules and checkpoints.


def get_lipid_import_inputs(wildcards):
    """Return PPMI's clinical tables if the lipids use them, and the demo's simulated export."""
    if COHORT_IMPORT not in PLAN.list_imports("lipids"):
        return {}
    export = {"export": rules.simulate_lipids.output.export} if PLAN.is_demo else {}
    return export | STEP_INPUTS.get_cohort_inputs("participants", "scores")


def get_fusion_tables(*table_names):
    """Return those of the feature tables `table_names` that fusion uses.

    Its scores are those of PPMI or data.scores, and its items those of data.scores without PPMI.
    """
    has_ppmi, has_scores = PLAN.is_set("data.ppmi"), PLAN.is_set("data.scores")
    is_used = {
        "participants": PLAN.downloads or has_scores or PLAN.is_set("data.participants"),
        "scores": has_ppmi or has_scores,
        "items": has_scores and not has_ppmi,
    }
    return PLAN.get_feature_inputs(*(name for name in table_names if is_used.get(name, True)))


def get_view_inputs(wildcards):
    """Return the feature tables and morphometry results from which fusion builds its views."""
    PLAN.require_inputs("fusion")
    paths = get_fusion_tables("participants", "scores", "items", "assays", "dat", "freesurfer")
    paths |= STEP_INPUTS.get_cohort_inputs()
    if CHECKPOINTS.has_t1_source("fusion"):
        results = STEP_INPUTS.get_results("morphometry")
        paths |= {f"t1_{name}": path for name, path in results.items()}
    return paths


def read_fusion_preparation():
    """Wait for fusion's preparation, and return its summary."""
    CHECKPOINTS.has_t1_source("fusion")
    return CHECKPOINTS.read_summary("fusion_prepare")


def list_comparisons():
    """Wait for fusion's preparation, and return the comparisons that its views allow."""
    return plan_comparisons(read_fusion_preparation(), FUSION["distance"])


def get_grid_spec(wildcards):
    """Return the views, features and distance of the main grid or of a comparison."""
    if not (directory := wildcards.comparison_directory):
        return {"distance": FUSION["distance"]}
    return next(entry.spec for entry in list_comparisons() if entry.directory == directory)


def get_comparison_inputs(wildcards):
    """Return the comparisons' lattice batches, or else every grid's biotypes and needed axes."""
    if FUSION["comparisons"] and FUSION["grid_search"] != "full":
        batch_indices = range(count_comparison_batches(wildcards))
        pattern = rules.fusion_comparison_lattice.output.table
        return {"lattices": expand(pattern, batch=batch_indices)}
    comparisons = list_comparisons() if FUSION["comparisons"] else []
    directories = dict.fromkeys(["", *(entry.directory for entry in comparisons)])
    axis_directories = dict.fromkeys(entry.directory for entry in comparisons if entry.needs_axes)
    biotypes, components = (
        rules.fusion_consensus.output.biotypes,
        rules.fusion_axes.output.components,
    )
    return {
        "biotypes": expand(biotypes, comparison_directory=directories),
        "components": expand(components, comparison_directory=axis_directories),
    }


def count_comparison_batches(wildcards):
    """Return the number of jobs among which the comparisons on a lattice are divided."""
    grid_count = len({"", *(entry.directory for entry in list_comparisons())})
    point_count = search_plan.count_lattice_points(search_plan.COMPARISON_LATTICE_SIZE, FUSION)
    return search_plan.count_batches(
        read_fusion_preparation()["people"],
        grid_count * point_count,
        min(FUSION["batches"], grid_count),
    )


def list_lattice_sizes(wildcards):
    """Return the sizes of the lattices of a progressive search, or [] for a full grid."""
    if wildcards.get("comparison_directory"):
        return []
    return search_plan.plan_lattice_sizes(read_fusion_preparation()["people"], FUSION)


def count_lattice_batches(size):
    """Return the number of jobs for the lattice of `size`."""
    point_count = search_plan.count_lattice_points(int(size), FUSION)
    participant_count = read_fusion_preparation()["people"]
    return search_plan.count_batches(participant_count, point_count, FUSION["batches"])


def get_previous_search(wildcards):
    """Return the search's summary after the lattice before that of the wildcard `size`, if any."""
    sizes = [size for size in list_lattice_sizes(wildcards) if size < int(wildcards["size"])]
    pattern = rules.fusion_convergence.output.search
    return {"search": pattern.format(size=sizes[-1])} if sizes else {}


def list_lattice_batches(wildcards):
    """Return the batches of the lattice of the wildcard `size`, and of those before it."""
    return [
        rules.fusion_lattice.output.batch.format(size=size, batch=batch_index)
        for size in list_lattice_sizes(wildcards)
        if size <= int(wildcards["size"])
        for batch_index in range(count_lattice_batches(size))
    ]


def get_consensus_inputs(wildcards):
    """Return the labels of a full grid, or the labels and summary of a progressive search."""
    if sizes := list_lattice_sizes(wildcards):
        output = rules.fusion_convergence.output
        return {
            "labels": expand(output.labels, size=sizes[-1]),
            "search": output.search.format(size=sizes[-1]),
        }
    return {
        "labels": list_grid_batches(rules.fusion_grid.output.labels, count_grid_batches, wildcards)
    }


def list_embeddings(wildcards):
    """Return the diffusion maps of the stable points of a full grid or a progressive search."""
    if sizes := list_lattice_sizes(wildcards):
        return expand(rules.fusion_convergence.output.embeddings, size=sizes[-1])
    return list_grid_batches(
        rules.fusion_embed.output.embeddings, count_embedding_batches, wildcards
    )


def count_grid_batches(wildcards):
    """Return the number of clustering jobs of the main grid or of a comparison."""
    return COMPARISON_BATCH_COUNT if wildcards.comparison_directory else GRID_BATCH_COUNT


def count_embedding_batches(wildcards):
    """Return the number of embedding jobs. Far fewer grid points are embedded than clustered."""
    return math.ceil(count_grid_batches(wildcards) / 5)


def list_grid_batches(pattern, count_batches, wildcards):
    """Return the output `pattern` of each of a full grid's `count_batches` batches."""
    return expand(
        pattern,
        comparison_directory=wildcards.comparison_directory,
        batch=range(count_batches(wildcards)),
    )


def get_visit_inputs(wildcards):
    """Return the imported clinical tables, or else the user's participants table if set."""
    if PLAN.item_cohorts:
        return STEP_INPUTS.get_cohort_inputs("participants", "items", "scores")
    return get_custom_participants()


def get_inference_inputs(paths):
    """Return `paths` with the imported tables of the targets predict and validate."""
    return STEP_INPUTS.inference.redirect_inputs(paths)


def build_inference_input(get_paths):
    """Return an input with `get_inference_inputs` of the input function `get_paths`."""
    return unpack(lambda wildcards: get_inference_inputs(get_paths(wildcards)))


def get_custom_participants():
    """Return the participants table if data.participants is set."""
    return PLAN.get_feature_inputs("participants") if PLAN.is_set("data.participants") else {}


def get_discovery_inputs(wildcards):
    """Validate the target progression, and return the tables of its discovery cohort."""
    STEP_INPUTS.validate_target("progression")
    return get_custom_participants() if PROGRESSION["visits"] else get_visit_inputs(wildcards)


def get_biomarker_inputs(wildcards):
    """Return the participants table, and PPMI's biomarkers if it is the discovery cohort."""
    names = ["items", "assays", "genetics"] if PLAN.discovery_cohort == "ppmi" else []
    return PLAN.get_feature_inputs("participants", *names)


def get_image_directory(wildcards):
    """Return the path of the images to convert."""
    if PLAN.is_demo:
        return f"{rules.simulate_images.output.download}"
    return SETTINGS["data"]["images"]


def get_atlas_directory(wildcards):
    """Return data.atlases, or else the demo's simulated atlases, or None to download them."""
    simulated_directory = f"{rules.simulate_images.output.atlases}" if PLAN.is_demo else None
    return SETTINGS["data"]["atlases"] or simulated_directory


def build_atlas_input(key):
    """Return the atlases' output `key` as an ancient input. Rules take its digest as a param.

    So a new parcellation repeats no registration.
    """

    def get_atlas_path(wildcards):
        CHECKPOINTS.wait_for_t1_scans()
        return ancient(rules.morphometry_atlases.output[key])

    return get_atlas_path


def list_measurements(wildcards):
    """Return the measurements of every subject with a T1 scan."""
    STEP_INPUTS.require_inputs("morphometry")
    return expand(rules.morphometry_measure.output.features, subject=CHECKPOINTS.group_t1_scans())


def get_prepared_scans(wildcards):
    """Return the tables and volumes of every batch of DaT scans."""
    output, batches = rules.datscan_prepare.output, list(CHECKPOINTS.group_dat_scans())
    return {
        "tables": expand(output.table, batch=batches),
        "volumes": expand(output.volumes, batch=batches),
    }


def read_dat_summary():
    """Wait for conversion and for the QC of the DaT scans, and return the QC's summary."""
    RULE_GRAPH.wait_for_checkpoint("convert_images")
    return CHECKPOINTS.read_summary("datscan_check")


def get_training_scans(wildcards):
    """Return the usable scans as an ancient input: training can take days, and follows a digest."""
    if skip_reason := read_dat_summary()["obstacle"]:
        raise WorkflowError(f"The target datscan cannot run. {skip_reason}")
    return ancient(rules.datscan_check.output.scans)


def list_datscan_results(wildcards):
    """Return the files to delete if too few DaT scans pass QC."""
    paths = [*STEP_INPUTS.get_results("datscan").values(), PLAN.get_record_path("datscan")]
    return [f"{path}" for path in [*paths, *list_pages(PLAN.results_directory, "datscan")]]
