"""The checks that all settings share."""

import math
from dataclasses import fields
from numbers import Integral, Real
from typing import Any

from lockon.errors import UsageError


def check_numbers(settings: Any, *, positive: str = "", shares: str = "", signed: str = "", endless: str = "") -> None:
    """Every `int` field of a dataclass must be whole, every `float` finite, and both 0 or more.

    Each keyword lists fields, with spaces between: `positive` must exceed 0, `shares` may not exceed 1, `signed` may be
    negative, and `endless` may be infinite, for "never".
    """
    for field in fields(settings):
        if field.type not in (int, float):
            continue
        name, value = field.name, getattr(settings, field.name)
        kind, word = (Integral, "whole") if field.type is int else (Real, "finite")
        number = float(value) if isinstance(value, kind) else math.nan
        if name in signed.split():
            allowed, rule = True, ""
        elif name in positive.split():
            allowed, rule = number > 0, ", more than 0"
        else:
            allowed, rule = number >= 0, ", 0 or more"
        if name in shares.split():
            allowed, rule = allowed and number <= 1, f"{rule} and at most 1"
        if not (allowed and (math.isfinite(number) or name in endless.split())):
            raise UsageError(f"{name} must be a {word} number{rule}, not {value!r}")


def check_at_most_one(options: dict[str, Any]) -> None:
    """Of these, by the words that name them, all but one must be `None`."""
    if len(names := [name for name, value in options.items() if value is not None]) > 1:
        raise UsageError(f"give {names[0]} or {names[1]}, not both")
