"""Derive lipid classes from species names, in the common naming conventions."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache

import pandas as pd

from nigra.resources import load_yaml
from nigra.tables.columns.vocabulary import is_identifier_column

UNRECOGNIZED_LIPID_REASON = "not a recognized lipid name"
STANDARD_REASON = "an internal standard"
WEAKER_ADDUCT_REASON = "a weaker adduct of another species"
QUALITY_CONTROL_REASON = "a QC or blank"
# The `source` of a class from lipids.classes.
OVERRIDE_SOURCE = "your map"
# The `source` of a species without a chain, whose name is also its class.
CHAINLESS_SOURCE = "own name"
# The `source` of a class from `trivial_classes` in resources/lipids.yaml.
TRIVIAL_NAME_SOURCE = "trivial name"
# An adduct, or the polarity in which a species was measured.
_ADDUCT = re.compile(
    r"[\s_;|]*(\[M[+-][^\]]*\]\d?[+-]?"
    r"|[+-]\s?(H|NH4|Na|K|Li|Cl|HCOO|CH3COO|OAc|2H|CH3|C2H8N|CH3CH2NH3|\(CH3CH2\)3NH)"
    r"([+-]\d?H2O)?)$"
    r"|[\s_]+\(?(?i:neg|pos)\)?$"
)
# The class is whatever precedes the first chain, whose carbons have two digits at most.
_CHAIN = re.compile(
    r"(?P<name>(\d-)?[^\W\d_].*?)[\s(._]*(?:(?P<link>[OPop])- ?)?"
    r"(?P<chain>(?:(?<=\s)[dtm] |[dtm])?\d\d?:\d+)(?P<ether>[ep]\b|[ep]_)?.*"
)
# C34:1 PC-B, where a last letter distinguishes isomers.
_CHAIN_FIRST = re.compile(
    r"[Cd]?\d\d?:\d+([/_-]\d\d?:\d+)*(\(d\d+\)|-d\d+)?"
    r"\s+(?P<name>[^\W\d_][^(]*?)(-[A-C])?(\s*\(.*)?"
)
# R turns every bracket, colon and slash into a dot.
_DOTTED = re.compile(
    r"(?P<name>[^\W\d_][^.]*)\.+(?:(?P<link>[OP])\.)?(?P<chain>[dtm]?[1-9]\d\.\d\d?)(?P<ether>[ep]\b)?(\..*)?"
)
# MS-DIAL marks the confidence of an annotation.
_CONFIDENCE_PREFIX = re.compile(
    r"(?i)^(w/o MS2|no MS2|low score|suggested|unsettled|putative)\s*:\s*"
)
_ETHER_LINK = re.compile(r"\(([OP])-\d")
_DIHYDRO_BASE = re.compile(r"\(d\d+:0\b")
# A saturated dihydroxy base in the current shorthand: Cer 18:0;O2/24:1.
_DIHYDRO_SHORTHAND = re.compile(r"(Cer|SM)[\s(]\d\d:0;(O2|2O|2)\b")
_TOTAL = re.compile(r"(?i)^(total|sum( of)?)[\W_]*|[\W_]*(total|sum|class)\W*$")


def matches_pattern(pattern_name: str, text: str) -> bool:
    """Return whether all of `text` matches the pattern `pattern_name` of resources/lipids.yaml."""
    return bool(re.fullmatch(load_yaml("lipids.yaml")[pattern_name], text, re.IGNORECASE))


def remove_adduct(name: str) -> str:
    """Return the species `name` without an adduct suffix such as +NH4."""
    return _ADDUCT.sub("", unicodedata.normalize("NFKC", name))


def remove_confidence_prefix(name: str) -> str:
    """Return the species `name` without a prefix of MS-DIAL, such as "low score:"."""
    return _CONFIDENCE_PREFIX.sub("", name)


def _remove_qualifiers(name: str) -> str:
    return remove_confidence_prefix(remove_adduct(name))


@cache
def _classify_trivial_name(name: str) -> str | None:
    """Return the class of a `name` without a chain, such as 12-HETE; None if it is not listed."""
    species = _remove_qualifiers(name).rstrip("*")
    patterns: dict[str, str] = load_yaml("lipids.yaml")["trivial_classes"]
    return next((c for c, p in patterns.items() if re.fullmatch(p, species, re.IGNORECASE)), None)


@cache
def parse_lipid_class(name: str, split_dihydro: bool = False) -> str | None:
    """Return the class of the species `name`, or None if the name has no acyl chain.

    Ether classes end in e and plasmalogens in p, as in PEp. With `split_dihydro`, sphingolipids
    with a saturated base get the prefix dh.
    """
    species = _remove_qualifiers(name)
    for rule in load_yaml("lipids.yaml")["class_rules"]:
        if match := re.fullmatch(rule["pattern"], species, re.IGNORECASE):
            lipid_class = match.expand(rule["class"])
            lipid_class = lipid_class.upper() if lipid_class != rule["class"] else lipid_class
            if (link := _ETHER_LINK.search(species)) and not lipid_class.endswith(("e", "Cer")):
                lipid_class += {"O": "e", "P": "p"}[link[1]]
            has_dihydro_base = split_dihydro and _DIHYDRO_BASE.search(species)
            return f"dh{lipid_class}" if has_dihydro_base else lipid_class
    if match := _CHAIN_FIRST.fullmatch(species):
        return match["name"]
    if not (match := _CHAIN.fullmatch(species) or _DOTTED.fullmatch(species)):
        return None
    if match["name"].count("(") > match["name"].count(")"):
        # The chain follows a synonym inside the brackets, as in "anandamide (AEA; 20:4)".
        return match["name"].rpartition("(")[0].strip()
    ether_suffix = {"o": "e", "p": "p"}.get(
        (match["link"] or "").lower(), (match["ether"] or "")[:1]
    )
    has_saturated_base = bool(
        re.fullmatch(r"d\d+[:.]0", match["chain"]) or _DIHYDRO_SHORTHAND.search(species)
    )
    is_dihydro = split_dihydro and has_saturated_base and match["name"][:2] != "dh"
    lipid_class = match["name"].strip()
    if not match["name"].endswith(ether_suffix):
        lipid_class += ether_suffix
    return f"dh{lipid_class}" if is_dihydro else lipid_class


def is_lipid(name: str, class_overrides: Mapping[str, str]) -> bool:
    """Return whether `name` is unambiguously a lipid, or is a key of `class_overrides`."""
    return (
        name.casefold() in class_overrides
        or parse_lipid_class(name) is not None
        or matches_pattern("chainless", _remove_qualifiers(name))
        or _classify_trivial_name(name) is not None
        or (":" in name and matches_pattern("bare_acyl", name))
    )


def is_standard(name: str) -> bool:
    """Return whether the species `name` is marked as an internal standard, or as deuterated."""
    return matches_pattern("standard", remove_adduct(name))


def is_annotation(name: str) -> bool:
    """Return whether the column `name`, such as m/z or COMP_ID, describes species."""
    return matches_pattern("annotation", name) or (
        is_identifier_column(name) and not any(map(str.isdigit, name))
    )


def select_lipids(names: Iterable[str], class_overrides: Mapping[str, str]) -> list[str]:
    """Return the lipids among the `names` of one table, with the keys of `class_overrides`.

    A chain alone, such as C2 or C16, counts as a lipid or not depending on the other names.
    """
    names = list(names)
    acyl_classes = _classify_unprefixed_acyls(names)
    return [name for name in names if name in acyl_classes or is_lipid(name, class_overrides)]


def _classify_unprefixed_acyls(names: list[str]) -> dict[str, str]:
    """Return the class of each name that is only an acyl chain, which depends on the others.

    Beside C2 or C5-DC, C18:1 is an acylcarnitine; otherwise it is a fatty acid. C3 and C4 alone
    are complement proteins.
    """
    short_names = [name for name in names if matches_pattern("bare_acyl", name)]
    unsaturated = [name for name in short_names if ":" in name]
    if any(matches_pattern("acylcarnitine_evidence", name) for name in names):
        return dict.fromkeys(short_names, "CAR")
    return dict.fromkeys(unsaturated, "FA")


def _merge_synonyms(classes: pd.Series) -> pd.Series:
    """Give one name to the classes that a table spells in several dialects."""
    casefolded = classes.str.casefold()
    for synonyms in load_yaml("lipids.yaml")["class_synonyms"]:
        is_synonym = casefolded.isin([name.casefold() for name in synonyms])
        if casefolded[is_synonym].nunique() > 1:
            classes = classes.mask(is_synonym, synonyms[0])
    return classes


def classify_species(
    median_levels: pd.Series, class_overrides: Mapping[str, str], split_dihydro: bool
) -> pd.DataFrame:
    """Assign each species a class, and decide whether it is excluded.

    Parameters
    ----------
    median_levels : each species' median, indexed by name; the strongest adduct is used.
    class_overrides : the user's lipid class by casefolded species name.
    split_dihydro : as in `parse_lipid_class`.

    Returns
    -------
    By species: `lipid_class`, its `source`, and the exclusion `reason`, which is NaN if it is used.
    """
    names = median_levels.index.to_series()
    overridden = names.str.casefold().map(class_overrides).astype("str")
    parsed = names.map(lambda name: parse_lipid_class(name, split_dihydro)).astype("str")
    parsed = names.map(_classify_unprefixed_acyls(names.tolist())).astype("str").fillna(parsed)
    trivial = names.map(_classify_trivial_name).astype("str")
    classes = overridden.fillna(_merge_synonyms(parsed.fillna(trivial)))
    classes = classes.fillna(names.map(_remove_qualifiers))
    classes = classes.groupby(classes.str.casefold()).transform("min")
    classes_with_chains = {
        *classes[parsed.notna()].str.casefold(),
        *parsed[overridden.isna()].dropna().str.casefold(),
    }
    stems = names.str.replace(_TOTAL, "", regex=True).str.casefold()
    is_total = (
        overridden.isna()
        & parsed.isna()
        & (stems.isin(classes_with_chains) | (stems != names.str.casefold()))
    )
    is_total &= ~(stems.isin(["cholesterol"]) & ~stems.isin(classes_with_chains))
    is_labeled = overridden.isna() & names.map(is_standard)
    names_by_level = (
        median_levels[~is_labeled].sort_values(ascending=False, kind="stable").index.to_series()
    )
    is_weaker_adduct = (
        names_by_level.map(remove_adduct).duplicated().reindex(names.index, fill_value=False)
    )
    reason = pd.Series(None, names.index, "str").mask(is_weaker_adduct, WEAKER_ADDUCT_REASON)
    # A clinical score read as a lipid would leak the outcome into the features.
    reason = reason.mask(
        ~names.isin(select_lipids(names, class_overrides)), UNRECOGNIZED_LIPID_REASON
    )
    return pd.DataFrame(
        {
            "lipid_class": classes,
            "source": pd.Series(CHAINLESS_SOURCE, names.index)
            .mask(trivial.notna(), TRIVIAL_NAME_SOURCE)
            .mask(parsed.notna(), "chain")
            .mask(overridden.notna(), OVERRIDE_SOURCE),
            "reason": reason.mask(is_total, "a class total").mask(is_labeled, STANDARD_REASON),
        }
    ).rename_axis("species")
