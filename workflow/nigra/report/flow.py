"""The participant flow diagram."""

import textwrap
from collections.abc import Iterable, Sequence

from matplotlib.figure import Figure

from nigra.core.exclusions import FlowStep
from nigra.report.labels import get_flow_label
from nigra.report.loader import Summary
from nigra.report.style import create_figure

_CHARACTER_INCHES, _LINE_INCHES = 0.062, 0.125
# In inches from the left: the center of the main boxes, and the left edge of the exclusions.
_MAIN_X, _EXCLUSION_X = 0.95, 1.6
_MAIN_CHARACTERS, _EXCLUSION_CHARACTERS = 26, 48
_MIN_GAP_LINES = 2


def build_flow_steps(
    start_label: str, start_count: int, exclusions: Iterable[tuple[str, int]]
) -> list[Summary]:
    """Return the steps for `plot_flow`, from pairs of a reason and a count in `exclusions`."""
    steps = [FlowStep(step=start_label, left_out=0, remaining=start_count)]
    for reason, count in exclusions:
        steps.append(
            FlowStep(step=reason, left_out=count, remaining=steps[-1]["remaining"] - count)
        )
    return list(steps)


def plot_flow(steps: Sequence[Summary], is_simulated: bool, outcome: str = "Analysed") -> Figure:
    """Plot a CONSORT-style diagram of `steps`, which have the keys of `FlowStep`.

    The first step is the starting count, and `outcome` labels the final count. Later steps that
    exclude nobody are omitted. `is_simulated` labels the figure as simulated.
    """
    first_step, *later_steps = ({**step, "step": get_flow_label(step["step"])} for step in steps)
    exclusions = [step for step in later_steps if step["left_out"]]
    final_text = f"{_wrap_text(outcome, _MAIN_CHARACTERS)}\nn = {steps[-1]['remaining']:,}"
    first_label = _wrap_text(first_step["step"], _MAIN_CHARACTERS)
    main_texts = [
        f"{first_label}\nn = {first_step['remaining']:,}",
        *(f"n = {step['remaining']:,}" for step in exclusions[:-1]),
        final_text,
    ]
    exclusion_texts = [
        _wrap_text(step["step"], _EXCLUSION_CHARACTERS) + f"\nExcluded: n = {step['left_out']:,}"
        for step in exclusions
    ]
    # Heights are in lines of text. Each main box is followed by a gap with its exclusion beside it.
    box_heights = [text.count("\n") + 2 for text in main_texts]
    gap_heights = [text.count("\n") + 1.6 for text in exclusion_texts] or [_MIN_GAP_LINES]
    height = sum(box_heights) + sum(gap_heights) + 2
    line_lengths = [len(line) for text in exclusion_texts for line in text.splitlines()]
    width = _EXCLUSION_X + 0.2 + _CHARACTER_INCHES * max([16, *line_lengths])

    figure = create_figure(width, height * _LINE_INCHES, is_simulated)
    figure.set_layout_engine(None)
    panel = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height - 1, -1))
    panel.set_axis_off()
    box_style = {"boxstyle": "square,pad=0.5", "linewidth": 0.6, "facecolor": "white"}
    arrow_style = {"arrowstyle": "-|>", "color": "k", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 0}
    top = 0.0
    for index, (text, box_height) in enumerate(zip(main_texts, box_heights, strict=True)):
        panel.text(_MAIN_X, top + box_height / 2, text, ha="center", va="center", bbox=box_style)
        top += box_height
        if index == len(gap_heights):
            break
        middle, bottom = top + gap_heights[index] / 2 - 0.3, top + gap_heights[index]
        panel.annotate(
            "", (_MAIN_X, bottom), (_MAIN_X, top - 0.5), arrowprops=arrow_style, zorder=1
        )
        if exclusion_texts:
            tip = (_EXCLUSION_X - 0.05, middle)
            panel.annotate("", tip, (_MAIN_X, middle), arrowprops=arrow_style, zorder=1)
            panel.text(_EXCLUSION_X, middle, exclusion_texts[index], va="center", bbox=box_style)
        top = bottom
    return figure


def _wrap_text(text: str, width: int) -> str:
    return textwrap.fill(text, width, break_on_hyphens=False)
