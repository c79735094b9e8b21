"""Parse dates in the formats that data portals and spreadsheets export."""

import re
from collections.abc import Iterable
from datetime import date, timedelta

_MONTHS = """january february march april may june july august september october november
december""".split()
_TIME = re.compile(r"[ t]\d{1,2}:\d\d.*")
_PARTS = re.compile(r"\d+|[a-z]+")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d\d|\d{4})")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
EARLIEST_YEAR = 1960
_REMEDY = "Write dates as YYYY-MM-DD or MM/YYYY"


def is_day_first(cells: Iterable[str]) -> bool | None:
    """Whether the dates like 01/02/2011 among `cells` start with the day; None if ambiguous.

    A spreadsheet turns MM/YYYY into the first of the month, so a field that is always 1 is the day.
    """
    matches = [m for cell in cells if (m := _DAY_AND_MONTH.fullmatch(_strip_time(cell)))]
    first, second = ({int(match[group]) for match in matches} for group in (1, 3))
    if matches and (max(first) > 12) != (max(second) > 12):
        return max(first) > 12
    if matches and all(match[2] == "." for match in matches):
        return True
    if (first == {1}) != (second == {1}) and len(first | second) > 2:
        return first == {1}
    return None


def parse_date(text: str, day_first: bool | None, earliest_year: int = EARLIEST_YEAR) -> date:
    """Parse `text`, or raise ValueError. A month alone is its first day, and a year 1 July.

    `day_first` is from `is_day_first`. Two-digit years are in the century from `earliest_year`.
    """
    text = _strip_time(text)
    if re.fullmatch(r"\d{5}", text):
        return _SPREADSHEET_EPOCH + timedelta(int(text))
    match = _DAY_AND_MONTH.fullmatch(text)
    if match and day_first is None and int(match[1]) != int(match[3]):
        if max(int(match[1]), int(match[3])) > 12:
            raise ValueError(f"is in a column that mixes the orders of day and month. {_REMEDY}")
        raise ValueError(f"could start with the day or the month. {_REMEDY}")
    try:
        year, month, day = _split_date(text, bool(day_first))
        if len(year) == 2:
            year = str(earliest_year + (int(year) - earliest_year) % 100)
        if not 1800 < int(year) < 2200:
            raise ValueError(year)
        return date(int(year), int(month), int(day))
    except ValueError:
        raise ValueError(f"is not a date. {_REMEDY}") from None


def _split_date(text: str, day_first: bool) -> tuple[str, str, str]:
    parts = _PARTS.findall(text)
    words = [part for part in parts if part.isalpha()]
    numbers = [part for part in parts if part.isdigit()]
    if words:
        (word,) = words
        (month,) = (
            str(i) for i, name in enumerate(_MONTHS, 1) if word[2:] and name.startswith(word)
        )
        # 11-Feb is how a spreadsheet shows a day without its year.
        if len(numbers) == 1 and (parts[0] == word or len(numbers[0]) == 4):
            return numbers[0], month, "1"
        first, last = numbers
        return (first, month, last) if len(first) == 4 else (last, month, first)
    match [len(number) for number in numbers]:
        case [4]:
            return numbers[0], "7", "1"
        case [8]:
            return text[:4], text[4:6], text[6:]
        case [4, _]:
            return numbers[0], numbers[1], "1"
        case [_, 4]:
            return numbers[1], numbers[0], "1"
        case [4, _, _]:
            return numbers[0], numbers[1], numbers[2]
    first, second, year = numbers
    return (year, second, first) if day_first else (year, first, second)


def _strip_time(text: str) -> str:
    return _TIME.sub("", text.strip().casefold()).removesuffix(".0")
