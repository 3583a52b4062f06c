"""How long to leave a camera alone after it has refused a login."""

from collections.abc import Iterator
from itertools import chain, repeat

from lockon.errors import SourceError

_FIRST_PAUSE = 60.0  # seconds; one early retry, since a camera that is starting up may refuse a right password
_LATER_PAUSE = 1800.0  # seconds; cameras lock an address out after about five failures in this time


class LoginError(SourceError):
    """A stream's server refused the user name or the password."""


def login_pauses() -> Iterator[float]:
    """The seconds to wait after each refusal in a row."""
    return chain([_FIRST_PAUSE], repeat(_LATER_PAUSE))
