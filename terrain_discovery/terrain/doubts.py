"""The reasons to distrust a result, in sentences."""

from collections.abc import Iterator, Sequence
from typing import Any

from .counting import FEW_VISITS, LEAST_BREADTH, LEAST_SEPARATION, LEAST_STAY, Candidate

_SUSPECT = 0.5  # of the way from chance to certainty
_BARELY = 1.15  # times the least separation
_MUCH_LEFT_OUT, _MUCH_UNKNOWN = 0.3, 0.05
_LOW_CONFIDENCE = _LOW_ACCURACY = 0.8


def training_doubts(
    count: int, candidates: Sequence[Candidate], predictability: dict[str, float]
) -> list[str]:
    doubts = []
    more = [candidate for candidate in candidates if candidate.terrains > count]
    if any(count == 1 or candidate.is_near_miss for candidate in more):
        doubts.append(
            "Only clearly distinct terrains are counted, and grounds that overlap or were each "
            "driven at their own speed count as one. Give the number of terrains if you know it."
        )
    chosen = next((candidate for candidate in candidates if candidate.terrains == count), None)
    if chosen is None:
        return doubts
    if chosen.least_separation <= LEAST_SEPARATION:
        doubts.append(
            f"Two of the terrains overlap: they lie {chosen.least_separation:.1f} spreads apart "
            f"allowing for the driving, and distinct grounds lie over {LEAST_SEPARATION}. "
            "They may be one ground."
        )
    elif chosen.least_breadth <= LEAST_BREADTH:
        doubts.append("Two of the terrains differ in few sensors. They may be one ground.")
    if chosen.least_stay <= LEAST_STAY:
        doubts.append("One terrain seldom lasts two strides. It may be the borders between others.")
    chance = predictability["chance"]
    for name, share in predictability.items():
        if share - chance > _SUSPECT * (1 - chance):
            doubts.append(
                f"The {name} alone predicts {share:.0%} of the labels (chance: {chance:.0%}), so "
                f"the terrains may partly reflect the {name} and not the ground."
            )
    return doubts


def labelling_doubts(summary: dict[str, Any], noun: str) -> Iterator[str]:
    """Those that show only once every stride or window, the `noun`, is labelled and counted."""
    tally, details = summary["strides"], summary["terrain_details"]
    moving = sum(tally.values()) - tally["stopped"]
    rare = [each["name"] for each in details if 0 < each["visits"] < FEW_VISITS]
    if rare and len(details) > 1:
        yield (
            f"Visited fewer than {FEW_VISITS} times: {', '.join(rare)}. Anything else that "
            "changed just then, such as the payload, would look the same."
        )
    for each in summary["candidates"]:
        margin = each["least_separation"] / LEAST_SEPARATION
        if each["terrains"] == summary["terrains"] and 1 < margin < _BARELY:
            yield "The closest two terrains are only just distinct, and may get mixed up."
    if (left_out := (tally["manoeuvre"] + tally["gap"]) / moving) > _MUCH_LEFT_OUT:
        yield f"Manoeuvres and gaps in the data left out {left_out:.0%} of the moving {noun}s."
    if (unknown := tally["unknown"] / moving) > _MUCH_UNKNOWN:
        yield f"{unknown:.0%} of the moving {noun}s fit no terrain. There may be another ground."
    if unsure := [d["name"] for d in details if (d["confidence"] or 1) < _LOW_CONFIDENCE]:
        yield f"The mean confidence is under {_LOW_CONFIDENCE:.0%} for {', '.join(unsure)}."
    if truth := summary.get("truth"):
        if len(truth["names"]) != summary["terrains"]:
            yield f"The truth file has a different number of grounds: {len(truth['names'])}."
        if truth["accuracy"] < _LOW_ACCURACY:
            yield f"Only {truth['accuracy']:.0%} of the labels agree with the truth file."
