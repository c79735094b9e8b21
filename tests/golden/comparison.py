"""Compare two results directories, ignoring only what identifies the code or the clock."""

import difflib
import gzip
import hashlib
import io
import json
import re

import numpy as np
import pandas as pd

_IGNORED_PATHS = re.compile(r"(.*/)?(logs|work)/|.*\.snakemake_timestamp")
_MAX_DIFF_LINES = 12
_MAX_LINE_LENGTH = 240


def list_results(directory):
    """Return the relative paths of the files outside work/ and logs/."""
    paths = (path.relative_to(directory).as_posix() for path in directory.rglob("*"))
    return {
        path for path in paths if (directory / path).is_file() and not _IGNORED_PATHS.match(path)
    }


def normalize_page(html):
    """Return `html` with one tag a line, images as digests, and no scripts or versions."""
    html = re.sub(
        r"data:image/png;base64,[^\"]+",
        lambda image: "image " + hashlib.sha256(image[0].encode()).hexdigest()[:12],
        html,
    )
    html = re.sub(r"(?s)<script>.*?</script>|sha256-[\w+/=]+", "", html)
    html = re.sub(r'(?s)"(code|versions)": \{.*?\}', "", html.replace("&#34;", '"'))
    html = re.sub(r"[0-9a-f]{64}|(?<=Nigra )\d+\.\d+\.\d+|20\d\d-\d\d-\d\d \d\d:\d\d", "", html)
    return " ".join(html.split()).replace("> <", "><").replace("><", ">\n<")


def read_content(path):
    """Return the exact content of `path`, without the timestamps that archives hold."""
    content = path.read_bytes()
    if content and path.suffix == ".npz":
        return {name: array.tobytes() for name, array in np.load(io.BytesIO(content)).items()}
    return gzip.decompress(content) if path.suffix == ".gz" else content


def read_comparable(path):
    """As `read_content`, with code digests, versions and times masked."""
    content = read_content(path)
    if path.suffix == ".html":
        return normalize_page(content.decode()).encode()
    if path.name in ["run.json", "changes.json", "dataset_description.json"]:
        record = json.loads(content)
        # The digest of data.images covers modification times.
        record.get("inputs", {}).pop("data.images", None)
        masked = dict.fromkeys(["code", "versions", "noticed", "since", "GeneratedBy"])
        return json.dumps(record | masked, indent=2).encode()
    return content


def describe_difference(expected_path, actual_path):
    """Return the first differing lines of two text or parquet files."""
    if expected_path.suffix == ".parquet":
        texts = [pd.read_parquet(path).to_csv() for path in (expected_path, actual_path)]
    elif expected_path.suffix in [".json", ".tsv", ".html", ".csv"]:
        texts = [read_comparable(path).decode() for path in (expected_path, actual_path)]
    else:
        return []
    lines = difflib.unified_diff(*(text.splitlines() for text in texts), n=0, lineterm="")
    changes = [line[:_MAX_LINE_LENGTH] for line in list(lines)[2:] if not line.startswith("@@")]
    return changes[:_MAX_DIFF_LINES]


def find_differences(expected_directory, actual_directory):
    """Return a description of each result that is missing, new or different, by relative path."""
    expected, actual = list_results(expected_directory), list_results(actual_directory)
    assert expected, f"{expected_directory} holds no results"
    differences = {name: ["missing"] for name in expected - actual}
    differences |= {name: ["new"] for name in actual - expected}
    for name in expected & actual:
        paths = expected_directory / name, actual_directory / name
        if read_comparable(paths[0]) != read_comparable(paths[1]):
            differences[name] = describe_difference(*paths)
    return dict(sorted(differences.items()))
