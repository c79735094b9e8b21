"""Nuclei: planted losses, rescans, FreeSurfer and ANTs. These need NIGRA_TEST_DATA."""

from dataclasses import dataclass, replace
from functools import cached_property

import nibabel as nib
import numpy as np
import pandas as pd
import psutil
from nibabel.affines import from_matvec
from scipy import fft, ndimage
from scipy.spatial.transform import Rotation

from nigra.imaging.t1.ants_process import ensure_environment
from nigra.imaging.t1.atlases.files import AtlasFiles
from nigra.imaging.t1.atlases.parcellations import build_atlas_arrays
from nigra.imaging.t1.atlases.template_builder import build_template
from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.nuclei.jacobian import compute_jacobian
from nigra.imaging.t1.nuclei.refinement import NucleusRegion
from nigra.imaging.t1.nuclei.volumes import compute_nucleus_volumes, sum_volumes
from nigra.imaging.t1.registration.pipeline import register_subject
from nigra.imaging.t1.registration.registered_scan import RegisteredScan
from nigra.imaging.t1.subject_files import get_registration_path
from tests.benchmarks.imaging import get_data_directory, time_call
from tests.benchmarks.real_heads import read_head
from tests.unit.imaging.t1.ants_reference import run_ants_registration

GRID = Grid(1.0)
HEADS = ["freesurfer", "studyforrest", "colin"]
SIDES = ["left", "right"]
METHODS = ["whole_brain", "refined"]
_NIGRA = ["substantia_nigra_compacta", "substantia_nigra_reticulata"]
# The divergence that gives a loss of about 16%.
_DIVERGENCE = 0.19
# Every nucleus once. Each pair lists left and right nuclei that are planted in one scan.
_SEPARATE_LOSSES = [
    (["putamen", "red_nucleus"], ["caudate", _NIGRA[0], "hypothalamus"]),
    (
        ["globus_pallidus_externa", _NIGRA[1], "mammillary_nucleus"],
        ["nucleus_accumbens", "subthalamic_nucleus"],
    ),
    (["globus_pallidus_interna", "parabrachial_pigmented"], ["ventral_pallidum", "habenula"]),
    (["extended_amygdala", "ventral_tegmental_area"], []),
]
_TARGETS = ["putamen", "caudate", *_NIGRA, "subthalamic_nucleus"]
_UNILATERAL_LOSS = (["putamen", *_NIGRA], ["caudate", "subthalamic_nucleus"])
_BILATERAL_LOSS = (_TARGETS, _TARGETS)
# The Pauli nuclei, the Desikan atlas's label, and FreeSurfer's left and right labels.
_FREESURFER_STRUCTURES = [
    (["putamen"], "putamen", [12, 51]),
    (["caudate"], "caudate", [11, 50]),
    (["globus_pallidus_externa", "globus_pallidus_interna"], "pallidum", [13, 52]),
    (["nucleus_accumbens"], "accumbensarea", [26, 58]),
]
_LATERAL_VENTRICLES = [4, 43]


def interpolate_field(field, positions):
    return np.array([ndimage.map_coordinates(v, positions, order=1, mode="nearest") for v in field])


def solve_displacements(divergence):
    """Return the curl-free field (3, x, y, z) with this `divergence`, less its mean."""
    eigenvalues = sum(np.ix_(*((np.pi * np.arange(n) / n) ** 2 for n in divergence.shape)))
    eigenvalues[0, 0, 0] = np.inf
    spectrum = fft.dctn(ndimage.gaussian_filter(divergence, 0.5)) / eigenvalues
    return -np.array(np.gradient(fft.idctn(spectrum.astype(np.float32))))


def simulate_scan(image, field, seed):
    """Return `image`, sampled at its voxels plus `field`, in a random pose, with noise and bias."""
    rng, center = np.random.default_rng(seed), np.array(image.shape) / 2
    rotation = Rotation.from_rotvec(rng.uniform(-8, 8, 3), degrees=True).as_matrix()
    pose = from_matvec(rotation, center - rotation @ center + rng.uniform(-2, 2, 3))
    positions = np.tensordot(rotation, np.indices(image.shape), 1) + pose[:3, 3, None, None, None]
    if field is not None:
        positions += interpolate_field(field, positions)
    ramps = np.ix_(*(np.linspace(-0.1, 0.1, size) * rng.choice([-1, 1]) for size in image.shape))
    values = ndimage.map_coordinates(image, positions, mode="nearest") * np.exp(sum(ramps))
    values += rng.normal(0, 0.03 * np.quantile(image[image > image.mean()], 0.8), image.shape)
    return nib.Nifti1Image(abs(values).astype(np.float32), GRID.affine)


class Study:
    """The template and the atlas, and registrations that are cached in `directory`."""

    def __init__(self, directory):
        self.directory = directory
        self.files = AtlasFiles.from_directory(get_data_directory() / "imaging")
        self.template = build_template(self.files, GRID)[0]
        self.atlas = build_atlas_arrays(self.files, GRID, "deterministic")["pauli"]
        self.region = NucleusRegion(self.template, self.atlas)
        self.voxels = tuple((self.atlas["points"] - self.region.points[0, 0, 0]).astype(int).T)

    def register_images(self, name, *image_factories):
        """Return the registered scans of the participant `name`, one from each factory."""
        directory, sessions = self.directory / name, list(map(str, range(len(image_factories))))
        if not get_registration_path(directory, sessions[-1]).exists():
            directory.mkdir(exist_ok=True)
            for session, create_image in zip(sessions, image_factories, strict=True):
                nib.save(create_image(), directory / f"{session}.nii")
            scans = [{"session": session, "file": f"{session}.nii"} for session in sessions]
            register_subject(scans, directory, self.template, directory, seed=0)
        return [RegisteredScan.load(get_registration_path(directory, s)) for s in sessions]

    def load_head(self, name):
        """Return the head `name` of `HEADS`, or the template with 2% noise."""
        if name != "template":
            (scan,) = self.register_images(name, lambda: read_head(name, self.directory))
            return Head(self, scan)
        noise = np.random.default_rng(100).normal(0, 0.02, GRID.shape).astype(np.float32)
        fields = dict.fromkeys(RegisteredScan.__dataclass_fields__) | {
            "image": self.template.image + noise,
            "from_mni": np.zeros((*GRID.coarse.shape, 3), np.float32),
        }
        return Head(self, RegisteredScan(**fields))

    def measure_volumes(self, scan, method="refined"):
        return stack_sides(compute_nucleus_volumes(scan, self.atlas, self.template, method))

    def measure_transform(self, positions):
        return stack_sides(sum_volumes(self.region.compute_volume_ratios(positions), self.atlas))


@dataclass
class Head:
    """A registered scan, in whose nuclei losses are planted."""

    study: Study
    scan: RegisteredScan

    @cached_property
    def positions(self):
        return self.study.region.register_scan(self.scan)

    @cached_property
    def volumes(self):
        return self.study.measure_transform(self.positions)

    def plant_loss(self, nuclei_by_side):
        """Return the field that shrinks the left and the right nuclei, and no other tissue."""
        atlas = self.study.atlas
        names, signs = atlas["names"][atlas["region_indices"]], np.sign(atlas["points"][:, 0])
        is_planted = np.isin(names, nuclei_by_side[0]) & (signs < 0)
        is_planted |= np.isin(names, nuclei_by_side[1]) & (signs > 0)
        fractions = np.zeros(GRID.shape, np.float32)
        np.add.at(
            fractions,
            tuple(self.positions[:, *self.study.voxels][:, is_planted].round().astype(int)),
            self.study.region.compute_volume_ratios(self.positions)[is_planted],
        )
        return solve_displacements(_DIVERGENCE * fractions)

    def compute_true_change(self, field):
        """Return the relative change of each volume, when the scan is resampled by `field`."""
        positions = self.positions
        for _ in range(12):
            positions = self.positions - interpolate_field(field, positions)
        return self.study.measure_transform(positions) / self.volumes - 1

    def deform_scan(self, field):
        """Return the scan resampled by `field` near the nuclei, with its registration unchanged."""
        box = tuple(slice(axis.start - 16, axis.stop + 16) for axis in self.study.region.slices)
        image = self.scan.image.copy()
        positions = np.indices(image[box].shape) + field[:, *box]
        image[box] = ndimage.map_coordinates(image[box], positions, mode="nearest")
        return replace(self.scan, image=image)

    def read_freesurfer_labels(self):
        image = nib.load(get_data_directory() / "freesurfer/aparc+aseg.nii.gz")
        affine = np.linalg.solve(self.scan.pose, image.affine)
        return GRID.resample_volume(np.asarray(image.dataobj), affine, 0)


def stack_sides(table):
    return table.set_index("region")[["left_mm3", "right_mm3"]].set_axis(SIDES, axis=1).stack()


def list_keys(nuclei_by_side):
    return [(name, side) for side in SIDES for name in nuclei_by_side[SIDES.index(side)]]


def summarize_recovery(actual, expected, nuclei_by_side):
    """Return each planted nucleus's recovered fraction, and the errors of the other volumes."""
    keys = list_keys(nuclei_by_side)
    recovery = actual[keys].groupby("region").sum() / expected[keys].groupby("region").sum()
    errors = 100 * (actual - expected).drop(keys).abs()
    return dict(recovery[_TARGETS]) | {
        "planted %": 100 * expected[keys].mean(),
        "median error %": errors.median(),
        "errors over 3%": f"{(errors > 3).sum()} of {len(errors)}",
        "max error %": f"{errors.max():.1f} ({errors.idxmax()[0]})",
    }


def print_table(title, table):
    print(f"{title}\n{pd.DataFrame(table).to_string(float_format='{:.2f}'.format)}", flush=True)


def measure_sensitivity(output_directory):
    """Plant a loss in each of the 16 nuclei, and print the fraction that is recovered."""
    study, recovery, false_change = Study(output_directory), {}, {}
    for name in ["template", *HEADS]:
        head, errors = study.load_head(name), []
        recovery[name] = {}
        for loss in _SEPARATE_LOSSES:
            field, keys = head.plant_loss(loss), list_keys(loss)
            positions = study.region.register_scan(head.deform_scan(field))
            actual = study.measure_transform(positions) / head.volumes - 1
            expected = head.compute_true_change(field)
            recovery[name] |= {key[0]: actual[key] / expected[key] for key in keys}
            errors.append(100 * (actual - expected).drop(keys).abs())
        errors = pd.concat(errors)
        false_change[name] = {
            "median %": errors.median(),
            "over 3%": f"{(errors > 3).sum()} of {len(errors)}",
            "max %": f"{errors.max():.1f} ({errors.idxmax()[0]})",
        }
    print_table("Recovered fraction", pd.DataFrame(recovery).loc[study.atlas["names"]])
    print_table("False change in the other nuclei", false_change)


def print_freesurfer_agreement(study, head):
    """Print the Dice overlap and volume ratio of the Pauli labels, and of the Desikan atlas's."""
    labels, region, rows = head.read_freesurfer_labels(), study.region, {}
    pauli = np.full(region.mask.shape, "", object)
    pauli[study.voxels] = study.atlas["names"][study.atlas["region_indices"]]
    desikan = GRID.resample_volume(*study.files.read_image("desikan"), 0)[region.slices]
    desikan_names = study.files.read_label_table("desikan_table")["label"]
    transforms = [region.get_initial_transform(head.scan), head.positions]
    for method, positions in zip(METHODS, transforms, strict=True):
        moved = ndimage.map_coordinates(labels, positions, order=0)
        jacobian = compute_jacobian(positions)
        for nuclei, name, values in _FREESURFER_STRUCTURES:
            expected_mm3 = np.isin(labels, values).sum()
            for atlas, mask in [
                ("pauli", np.isin(pauli, nuclei)),
                ("desikan", np.isin(desikan, desikan_names.index[desikan_names == name])),
            ]:
                actual_mm3, overlap = jacobian[mask].sum(), mask & np.isin(moved, values)
                dice = 2 * jacobian[overlap].sum() / (actual_mm3 + expected_mm3)
                cell = f"{dice:.3f}, {actual_mm3 / expected_mm3:.2f}"
                rows.setdefault((atlas, method), {})[name] = cell
    print_table("Dice and volume ratio with FreeSurfer", rows)


def benchmark_real_heads(output_directory):
    """Run rescans of the real heads, with and without a loss, through the whole pipeline."""
    study, recovery, changes = Study(output_directory), {}, {}
    for seed, name in enumerate(HEADS, 200):
        head = study.load_head(name)
        loss = _BILATERAL_LOSS if name == "studyforrest" else _UNILATERAL_LOSS
        field = head.plant_loss(loss)
        expected = head.compute_true_change(field)
        factories = [
            lambda field=planted, seed=seed + offset, head=head: simulate_scan(
                head.scan.image, field, seed
            )
            for planted, offset in [(None, 0), (field, 100)]
        ]
        (rescan,) = study.register_images(f"{name}_rescan", factories[0])
        pairs = {name: [rescan, *study.register_images(f"{name}_loss", factories[1])]}
        if name == "colin":
            pairs["colin, one participant"] = study.register_images("colin_pair", *factories)
        for method in METHODS:
            for label, scans in pairs.items():
                before, after = (study.measure_volumes(scan, method) for scan in scans)
                recovery[label, method] = summarize_recovery(after / before - 1, expected, loss)
                if label == name:
                    changes[method, name] = before / study.measure_volumes(head.scan, method) - 1
        blurred = replace(head.scan, image=GRID.smooth_volume(head.scan.image, 0.55))
        changes["blur", name] = study.measure_volumes(blurred) / head.volumes - 1
        min_jacobian = compute_jacobian(head.positions)[1:-1, 1:-1, 1:-1].min()
        print(f"{name}: smallest Jacobian determinant {min_jacobian:.2f}", flush=True)
    print_table("Recovered fraction", pd.DataFrame(recovery).T)
    percents = 100 * pd.DataFrame(changes)
    columns = {
        f"rescan RMS, {m}": (percents[m] ** 2).mean(axis=1).groupby("region").mean() ** 0.5
        for m in METHODS
    }
    columns["blur mean"] = percents["blur"].mean(axis=1).groupby("region").mean()
    print_table("Change of one side, %", pd.DataFrame(columns).loc[study.atlas["names"]])
    print_freesurfer_agreement(study, study.load_head("freesurfer"))


def measure_ventricle_effect(output_directory):
    """Enlarge the lateral ventricles of a head, and print the error of each nucleus's change."""
    study = Study(output_directory)
    head = study.load_head("freesurfer")
    is_ventricle = np.isin(head.read_freesurfer_labels(), _LATERAL_VENTRICLES).astype(np.float32)
    field = solve_displacements(-0.9 * is_ventricle)
    enlarged = interpolate_field([is_ventricle], np.indices(GRID.shape) + field)
    print(f"Ventricles: {is_ventricle.sum() / 1000:.0f} to {enlarged.sum() / 1000:.0f} ml")
    scans = [
        *study.register_images(
            "freesurfer_rescan", lambda: simulate_scan(head.scan.image, None, 200)
        ),
        *study.register_images("ventricles", lambda: simulate_scan(head.scan.image, field, 200)),
    ]
    errors, expected = {}, head.compute_true_change(field)
    for method in METHODS:
        before, after = (study.measure_volumes(scan, method) for scan in scans)
        errors[method] = 100 * (after / before - 1 - expected).groupby("region").mean()
    print_table("Error, %", errors)


def register_with_ants(region, scan):
    """Return the transform of ANTs' SyN with CC, on the crop and from the start of `region`'s."""
    initial = region.get_initial_transform(scan)
    result = run_ants_registration(
        region.image,
        ndimage.map_coordinates(scan.image, initial),
        region.mask,
        GRID,
        type_of_transform="SyNOnly",
        syn_metric="CC",
        syn_sampling=2,
        grad_step=0.1,
        reg_iterations=(30, 20),
    )
    field = next(item for item in result["fwdtransforms"] if isinstance(item, np.ndarray))
    return interpolate_field(initial, np.indices(region.mask.shape) + np.moveaxis(field, -1, 0))


def get_cpu_seconds():
    """Return the CPU time of this process and its running children, such as the ANTs worker."""
    process = psutil.Process()
    return sum(sum(item.cpu_times()[:2]) for item in [process, *process.children()])


def compare_with_ants(output_directory):
    """Compare the refinement's recovery and CPU time with those of ANTs' SyN on the same crop."""
    ensure_environment()
    study, rows = Study(output_directory), {}
    functions = {
        "nigra": lambda scan: NucleusRegion(study.template, study.atlas).register_scan(scan),
        "ants": lambda scan: register_with_ants(study.region, scan),
    }
    for name in ["template", "freesurfer"]:
        head = study.load_head(name)
        field = head.plant_loss(_UNILATERAL_LOSS)
        scans, expected = [head.scan, head.deform_scan(field)], head.compute_true_change(field)
        for label, function in functions.items():
            results = [time_call(function, scan, clock=get_cpu_seconds) for scan in scans]
            before, after = (study.measure_transform(positions) for positions, _ in results)
            rows[name, label] = summarize_recovery(after / before - 1, expected, _UNILATERAL_LOSS)
            rows[name, label]["CPU s"] = np.mean([seconds for _, seconds in results])
    print_table("Recovered fraction", rows)
