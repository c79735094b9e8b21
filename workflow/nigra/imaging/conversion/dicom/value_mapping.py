"""Stored DICOM pixel values as real-world values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.pixels.processing import apply_modality_lut

from nigra.exceptions import InputError


def apply_value_mapping(stored: NDArray[Any], dataset: Dataset, frame_index: int) -> NDArray[Any]:
    """Map the `stored` values of frame `frame_index` of `dataset`, if it has a mapping.

    A Real World Value Mapping applies to stored values, so it replaces the rescale slope and
    intercept. A per-frame functional group overrides the shared one, and that the top level.
    """
    scopes = [
        *dataset.get("PerFrameFunctionalGroupsSequence", [])[frame_index : frame_index + 1],
        *dataset.get("SharedFunctionalGroupsSequence", [])[:1],
        dataset,
    ]
    for scope in scopes:
        if mappings := scope.get("RealWorldValueMappingSequence"):
            return _apply_real_world_mappings(stored, list(mappings))
        rescale = (scope.get("PixelValueTransformationSequence") or [scope])[0]
        slope, intercept = rescale.get("RescaleSlope"), rescale.get("RescaleIntercept")
        if slope or intercept:
            return (stored * float(slope or 1) + float(intercept or 0)).astype(np.float32)
    return apply_modality_lut(stored, dataset) if dataset.get("ModalityLUTSequence") else stored


def _apply_real_world_mappings(stored: NDArray[Any], mappings: list[Dataset]) -> NDArray[Any]:
    """Apply the first mapping, except in the value ranges of other mappings to the same unit."""
    first, *other_mappings = mappings
    values = _apply_real_world_mapping(stored, first)
    for mapping in other_mappings:
        if mapping.get("MeasurementUnitsCodeSequence") == first.get("MeasurementUnitsCodeSequence"):
            mask = _is_in_range(stored, mapping) & ~_is_in_range(stored, first)
            values[mask] = _apply_real_world_mapping(stored[mask], mapping)
    return values


def _is_in_range(stored: NDArray[Any], mapping: Dataset) -> NDArray[np.bool_]:
    low = mapping.get("RealWorldValueFirstValueMapped", -np.inf)
    return (low <= stored) & (stored <= mapping.get("RealWorldValueLastValueMapped", np.inf))


def _apply_real_world_mapping(stored: NDArray[Any], mapping: Dataset) -> NDArray[np.float32]:
    if lookup_table := mapping.get("RealWorldValueLUTData"):
        indices = stored.astype(int) - mapping.RealWorldValueFirstValueMapped
        return np.array(lookup_table, np.float32).take(indices, mode="clip")
    if not (slope := mapping.get("RealWorldValueSlope")):
        raise InputError(
            "RealWorldValueMappingSequence has neither RealWorldValueSlope nor "
            "RealWorldValueLUTData. Export the series again"
        )
    return (stored * slope + (mapping.get("RealWorldValueIntercept") or 0)).astype(np.float32)
