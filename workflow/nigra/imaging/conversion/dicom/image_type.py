"""Interpretation of the ImageType in a DICOM header or BIDS sidecar."""

from collections.abc import Mapping

from pydicom.uid import NuclearMedicineImageStorage

from nigra.resources import load_yaml


def get_image_types(header: Mapping[str, str]) -> set[str]:
    """Return the ImageType values of `header` in upper case, with spaces for underscores."""
    values = header["ImageType"].upper().replace("_", " ").split("\\")
    return {value.strip() for value in values}


def get_image_type_skip_reason(header: Mapping[str, str], allow_reformats: bool = False) -> str:
    """Return why `header` is not that of an anatomical magnitude image, or "".

    With `allow_reformats`, a reformatted image is accepted.
    """
    image_types, values = get_image_types(header), load_yaml("series.yaml")["image_type"]
    component = header["ComplexImageComponent"].upper()
    components = image_types if component in ("", "MIXED") else {component}
    if image_types.intersection(values["map"]):
        return "a quantitative map"
    if components.intersection(values["non_magnitude"]) and components.isdisjoint(
        values["magnitude"]
    ):
        return "a phase, real or imaginary image"
    if image_types.intersection(values["reformat"]) and not allow_reformats:
        return "a reformatted image"
    return ""


def is_nuclear_medicine(header: Mapping[str, str]) -> bool:
    """Return whether `header` is an NM object's. Workstations export some with Modality OT."""
    return (
        header["Modality"] == "NM"
        or header["SOPClassUID"] == NuclearMedicineImageStorage
        or "RECON TOMO" in get_image_types(header)
    )
