"""ANTs' registration and N4, with the arguments and results of Nigra's functions."""

import numpy as np
from nibabel.affines import from_matvec

from nigra.imaging.t1.ants_process import call_ants


def call_on_grid(function_name, grid, **arguments):
    return call_ants(function_name, grid.affine[:3, 3], [grid.voxel_mm] * 3, 0, **arguments)


def run_ants_registration(fixed, moving, mask, grid, **options):
    images = {"fixed": fixed, "moving": moving, "mask": mask}
    return call_on_grid("registration", grid, initial_transform="identity", **images, **options)


def run_ants_affine(fixed, moving, mask, grid):
    options = {
        "type_of_transform": "Affine",
        "aff_iterations": (200, 100, 30),
        "aff_shrink_factors": (4, 2, 1),
        "aff_smoothing_sigmas": (2, 1, 0),
    }
    result = run_ants_registration(fixed, moving, mask, grid, **options)
    parameters, center = result["fwdtransforms"][0]
    matrix = parameters[:9].reshape(3, 3)
    return from_matvec(matrix, parameters[9:] + center - matrix @ center)


def run_ants_syn(fixed, moving, mask, grid, iterations):
    result = run_ants_registration(
        fixed, moving, mask, grid, type_of_transform="SyNOnly", reg_iterations=iterations
    )
    return tuple(
        next(transform for transform in result[name] if isinstance(transform, np.ndarray))
        for name in ("fwdtransforms", "invtransforms")
    )


def run_ants_n4(image, mask, grid):
    return call_on_grid(
        "n4_bias_field_correction",
        grid,
        image=np.maximum(image, 0.01 * image[mask].mean()),
        mask=mask,
        return_bias_field=True,
        shrink_factor=2,
        spline_param=200,
        convergence={"iters": [50] * 3, "tol": 1e-6},
    )
