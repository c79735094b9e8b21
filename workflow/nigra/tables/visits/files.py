"""The files of a clinical data set. Planning imports this module, so it imports no pandas."""

from pathlib import Path

from nigra.tables.source import STATISTICAL_SUFFIXES, TABLE_SUFFIXES, is_table_name


def is_bids_dataset(path: Path | str) -> bool:
    """Whether `path` is a directory with a BIDS participants table or phenotype directory."""
    return (Path(path) / "participants.tsv").is_file() or (Path(path) / "phenotype").is_dir()


def get_directory(path: Path) -> Path:
    """Return `path` if it is a directory, and otherwise its parent."""
    return path if path.is_dir() else path.parent


def list_table_files(directory: Path) -> list[Path]:
    """Return the tables of `directory`, except the sessions files of single subjects.

    Of a BIDS dataset, or its phenotype directory, these are participants.tsv, sessions.tsv and the
    phenotype tables. Of another directory, they are the tables directly in it.
    """
    root = _find_bids_root(directory)
    if root is None:
        return _list_tables(directory)
    paths = [root / "participants.tsv", root / "sessions.tsv"]
    return [*filter(Path.is_file, paths), *_list_tables(root / "phenotype")]


def list_session_files(directory: Path) -> list[Path]:
    """Return the sessions file of each subject, if `directory` belongs to a BIDS dataset."""
    root = _find_bids_root(directory)
    return sorted(root.glob("sub-*/sub-*_sessions.tsv")) if root else []


def list_input_files(path: Path) -> list[Path]:
    """Return every file that is read for the file or directory `path`, JSON sidecars included."""
    if not path.is_dir():
        return [path]
    tables = list_table_files(path)
    sidecars = filter(Path.is_file, (table.with_suffix(".json") for table in tables))
    return [*tables, *sidecars, *list_session_files(path)]


def _find_bids_root(directory: Path) -> Path | None:
    if is_bids_dataset(directory):
        return directory
    return directory.parent if directory.name == "phenotype" else None


def _list_tables(directory: Path) -> list[Path]:
    paths = sorted(directory.iterdir()) if directory.is_dir() else []
    # The suffix .txt is more often a README than a table.
    files = [
        path for path in paths if path.is_file() and path.suffix.lower() not in (".txt", ".zip")
    ]
    suffixes = TABLE_SUFFIXES + STATISTICAL_SUFFIXES
    return [path for path in files if is_table_name(path.name, suffixes)]
