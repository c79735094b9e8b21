"""The check that a run does not mix simulated and real inputs."""

from collections.abc import Mapping

from nigra.exceptions import InputError

SIMULATION_MARKER = "SIMULATED.txt"
# How messages name the settings behind features/import.json.
CLINICAL_SETTINGS = "the clinical data (data.ppmi, pdbp, participants or scores)"


def check_single_origin(simulated: Mapping[str, bool]) -> bool:
    """Return whether the inputs are simulated. Raises InputError if only some of them are.

    `simulated` maps each input's setting to whether that input is simulated.
    """
    by_origin = {origin: setting for setting, origin in simulated.items()}
    if len(by_origin) > 1:
        raise InputError(
            f"{by_origin[True]} is simulated, and must not be mixed with {by_origin[False]}. "
            "Unset one of the two."
        )
    return True in by_origin
