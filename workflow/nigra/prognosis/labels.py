"""The display names of events, and which of them a summary shows."""

from collections.abc import Iterable

from nigra.resources import load_yaml


def get_event_label(event: str) -> str:
    """Return the description of the milestone `event`, or a custom event's name unchanged."""
    return load_yaml("staging/milestones.yaml")["labels"].get(event, event)


def select_main_events(events: Iterable[str]) -> list[str]:
    """Return `events` without Brumm's 25 single milestones, which their domains summarize.

    Custom events come first. If nothing else remains, the single milestones are returned.
    """
    rules = load_yaml("staging/milestones.yaml")
    single_milestones = {name for names in rules["domains"].values() for name in names}
    positions = {name: position for position, name in enumerate(rules["labels"])}
    ordered = sorted(set(events), key=lambda name: (positions.get(name, -1), name))
    return [name for name in ordered if name not in single_milestones] or ordered
