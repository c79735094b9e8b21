"""Empty, truncated and oversized inputs, each read in a process with a memory limit."""

import gzip
import io
import struct
import subprocess
import sys
import zipfile

import nibabel as nib
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nigra.tables.reader import read_table
from tests.helpers.project import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the memory limit needs Linux")

TABLE = pd.DataFrame({"participant": [f"p{n}" for n in range(500)], "value": np.arange(500.0)})
MEGABYTE = bytes(2**20)
# Reads each path on stdin in a forked process, so that the libraries are imported only once.
READER_SCRIPT = """
import os, resource, sys
from pathlib import Path
from nigra.exceptions import InputError
from nigra.imaging.nifti_io import read_nifti
from nigra.tables.reader import read_table
from nigra.tables.source import Source, find_tables
import numpy as np

for line in sys.stdin:
    if os.fork():
        print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
        continue
    data_bytes = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_DATA, (data_bytes + 400 * 2**20,) * 2)
    path = Path(line.rstrip())
    try:
        if ".nii" in path.name:
            np.asarray(read_nifti(Source(path)).dataobj)
        else:
            for source in find_tables(path):
                read_table(source)
    except InputError as error:
        path.with_name("error.txt").write_text(str(error))
    os._exit(0)
"""


@pytest.fixture(scope="module")
def read_error_message():
    """A function that reads a file with 400 MB of free memory, and returns the error message."""
    with subprocess.Popen(
        [sys.executable, "-c", READER_SCRIPT],
        cwd=ROOT / "workflow",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:

        def read_error_message(path):
            print(path, file=process.stdin, flush=True)
            assert process.stdout.readline() == "0\n"
            return path.with_name("error.txt").read_text()

        yield read_error_message


def write_to_bytes(write):
    write(content := io.BytesIO())
    return content.getvalue()


def build_zip(name, chunks, declared_size=None):
    """`declared_size` replaces the member's size in the archive's index."""

    def write_archive(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            with archive.open(name, "w") as member:
                for chunk in chunks:
                    member.write(chunk)
            archive.filelist[0].file_size = declared_size or archive.filelist[0].file_size

    return write_to_bytes(write_archive)


def build_sparse_workbook(cell_reference, value=1):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active[cell_reference] = "participant", "p1", value
    book.active[cell_reference].number_format = "0.00"
    return write_to_bytes(book.save)


def build_long_workbook():
    return build_zip(
        "xl/worksheets/sheet1.xml", [b'<dimension ref="A1:CA999999"/>', *[MEGABYTE] * 900]
    )


def build_repetitive_parquet():
    cells = pa.DictionaryArray.from_arrays(pa.array(np.zeros(10**5, np.int8)), ["x" * 10**5])
    return write_to_bytes(
        lambda file: pq.write_table(pa.table({"participant": cells}), file, store_schema=False)
    )


def build_nifti(shape, megabytes):
    header = bytearray(nib.Nifti1Image(np.ones((2, 2, 2), np.uint8), np.eye(4)).to_bytes()[:352])
    header[42:48] = struct.pack("<3h", *shape)
    return gzip.compress(header) + gzip.compress(MEGABYTE) * megabytes


CASES = {
    "empty.csv": (lambda: b"", "is empty"),
    "zeros.csv": (lambda: MEGABYTE, "is empty"),
    "truncated.csv": (lambda: TABLE.to_csv().encode()[:-12], "is truncated"),
    "truncated.xlsx": (lambda: write_to_bytes(TABLE.to_excel)[:-200], "Save it again"),
    "truncated.parquet": (lambda: write_to_bytes(TABLE.to_parquet)[:-200], "Write it again"),
    "empty.zip": (lambda: b"", "Download it again"),
    "truncated.zip": (
        lambda: build_zip("a.csv", [TABLE.to_csv().encode()])[:-40],
        "Download it again",
    ),
    "large.csv": (lambda: 9 * 10**9, "limit of 8 GB"),
    "within_the_limit.csv": (lambda: 3 * 10**9, "does not fit"),
    "large.zip": (lambda: build_zip("a.csv", [b"x"], declared_size=9 * 10**9), "limit of 8 GB"),
    "understated.zip": (
        lambda: build_zip("a.csv", [MEGABYTE] * 900, declared_size=99),
        "Download it again",
    ),
    "wide.xlsx": (lambda: build_sparse_workbook("XFD1048576"), "column XFD and row 1048576"),
    "stray.xlsx": (lambda: build_sparse_workbook("Z1048576"), "Delete the stray cells"),
    "long.xlsx": (build_long_workbook, "over 50,000,000 cells"),
    "repetitive.parquet": (build_repetitive_parquet, "limit of 8 GB"),
    "empty.nii.gz": (lambda: b"", "is truncated"),
    "truncated.nii.gz": (lambda: build_nifti((200, 200, 200), 1), "is truncated"),
    "large.nii.gz": (lambda: build_nifti((3000, 3000, 3000), 3000), "size limit"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_readers_reject_invalid_file_with_remedy(tmp_path, read_error_message, name):
    build_content, remedy = CASES[name]
    with (tmp_path / name).open("wb") as file:
        # An integer is the size of a sparse file.
        if isinstance(content := build_content(), int):
            file.truncate(content)
        else:
            file.write(content)
    message = read_error_message(tmp_path / name)
    assert remedy in message
    assert name in message or ".nii" in name


def test_read_table_ignores_distant_formatted_empty_cell(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(build_sparse_workbook("XFD1048576", None))
    assert len(read_table(tmp_path / "a.xlsx")) == 1
