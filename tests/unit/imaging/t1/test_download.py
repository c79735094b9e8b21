import hashlib
import json
import shutil
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from nigra.exceptions import InputError
from nigra.imaging.t1.atlases.download import download_atlases
from nigra.imaging.t1.atlases.files import AtlasFiles
from nigra.imaging.t1.atlases.parcellations import build_atlas_arrays
from nigra.imaging.t1.grid import Grid
from nigra.simulate.scans.atlases import write_synthetic_atlases

GRID = Grid(3.0)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (served_directory := tmp_path / "served").mkdir()
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served_directory)
    ) as http_server:
        threading.Thread(target=http_server.serve_forever, args=[0.01], daemon=True).start()
        yield served_directory, f"http://127.0.0.1:{http_server.server_port}"
        http_server.shutdown()


def test_download_atlases_extracts_nothing_outside_the_directory(server, tmp_path):
    served_directory, base_url = server
    with tarfile.open(served_directory / "a.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("../outside"))
    md5 = hashlib.md5((served_directory / "a.tar.gz").read_bytes()).hexdigest()
    with pytest.raises(InputError, match="outside the destination"):
        download_atlases({"a.tar.gz": {"url": f"{base_url}/a.tar.gz", "md5": md5}}, tmp_path / "in")
    assert not (tmp_path / "outside").exists()


@pytest.mark.slow
def test_download_atlases_verifies_unpacks_and_reuses_files(server, tmp_path):
    served_directory, base_url = server
    write_synthetic_atlases(source_directory := tmp_path / "made")
    (source_directory / "standin_PD-ICA.nii.gz").rename(served_directory / "map")
    (served_directory / "record").write_text(json.dumps({"file": f"{base_url}/map"}))
    shutil.make_archive(served_directory / "atlases", "gztar", source_directory)
    md5 = hashlib.md5((served_directory / "atlases.tar.gz").read_bytes()).hexdigest()
    downloads = {
        "all.tar.gz": {"url": f"{base_url}/atlases.tar.gz", "md5": md5},
        "pd-ica.nii.gz": {"record": f"{base_url}/record"},
        "altered.nii.gz": {"url": f"{base_url}/map", "md5": md5},
        "absent.nii.gz": {"url": f"{base_url}/absent", "md5": md5},
    }
    expected = f"(?s)2 of 4.*altered.*/map.*checksum .{md5}.*absent.*404.*set data.atlases"
    with pytest.raises(InputError, match=expected):
        download_atlases(downloads, atlas_directory := tmp_path / "atlases")
    assert not (atlas_directory / "altered.nii.gz").exists()
    (served_directory / "atlases.tar.gz").unlink()
    download_atlases({"all.tar.gz": downloads["all.tar.gz"]}, atlas_directory)

    regions = build_atlas_arrays(AtlasFiles.from_directory(atlas_directory), GRID, "deterministic")
    region_counts = {name: len(atlas.get("names", [])) for name, atlas in regions.items()}
    assert region_counts == {"cammoun033": 68, "cammoun060": 114, "pauli": 16, "pd_ica": 0}
    is_left = np.char.startswith(regions["cammoun060"]["names"], "left")[
        regions["cammoun060"]["region_indices"] - 1
    ]
    assert (
        GRID.compute_coordinates()[..., 0][is_left & (regions["cammoun060"]["region_indices"] > 0)]
        < 0
    ).mean() > 0.99
