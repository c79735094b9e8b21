# /// script
# requires-python = ">=3.11,<3.14"
# dependencies = ["antspyx==0.6.3", "numpy==2.3.5", "scipy==1.15.3"]
# ///
"""The worker of `ants_process`. It runs under an older Python, and must not import nigra."""

import ctypes
import os
import pickle
import signal
import sys
import tempfile
import traceback
from collections.abc import Sequence
from typing import Any

import numpy as np

_PR_SET_PDEATHSIG = 1


def serve_requests() -> None:
    """Write one byte when antspyx is imported, then answer pickled calls until stdin closes."""
    if sys.platform == "linux":
        # Exit with the parent; otherwise a killed job's registration runs for minutes.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # ANTs prints to standard output, where it would corrupt the responses.
    responses = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    import ants

    responses.write(b"\0")
    responses.flush()

    def convert_to_ants(value: Any, geometry: Sequence[Any]) -> Any:
        if isinstance(value, list):
            return [convert_to_ants(item, geometry) for item in value]
        if isinstance(value, np.ndarray):
            return ants.from_numpy(value.astype(np.float32), *geometry)
        return value

    def convert_from_ants(value: Any) -> Any:
        match value:
            case dict():
                return {name: convert_from_ants(item) for name, item in value.items()}
            case list():
                return [convert_from_ants(item) for item in value]
            case ants.ANTsImage():
                return value.numpy()
            case str() if value.endswith(".nii.gz"):
                return ants.image_read(value).numpy()
            case str() if value.endswith(".mat"):
                transform = ants.read_transform(value)
                return transform.parameters, transform.fixed_parameters
        return value

    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        function_name, geometry, arguments, seed, tempfile.tempdir = pickle.load(sys.stdin.buffer)
        # ANTs replaces a seed of 0 with the current time.
        os.environ["ANTS_RANDOM_SEED"] = str(1 + seed % (2**31 - 2))
        try:
            ants_arguments = {
                name: convert_to_ants(item, geometry) for name, item in arguments.items()
            }
            result = convert_from_ants(getattr(ants, function_name)(**ants_arguments))
        except MemoryError as error:
            result = MemoryError(str(error))
        except Exception:
            result = RuntimeError(traceback.format_exc())
        pickle.dump(result, responses)
        responses.flush()


if __name__ == "__main__":
    serve_requests()
