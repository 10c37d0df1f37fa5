"""The one exception that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A user's mistake or bad input. The message names the cause and the cure."""


def nearest(name: str, valid: Iterable[str]) -> str:
    """The valid name that the user most likely meant."""
    return get_close_matches(name, list(valid), n=1, cutoff=0)[0]
