"""What may be shown of a stream's URL."""

import re

_SCHEME = re.compile(r"\s*[a-z][a-z0-9+.-]+:/+", re.IGNORECASE)
_HIDDEN = "..."


def safe_name(url: str) -> str:
    """`url` without its login, query, or settings in the path, since cameras take passwords in all three.

    No URL parser is used: users paste passwords that hold an unescaped `@`, `/`, `?` or `#`.
    """
    scheme = match.group() if (match := _SCHEME.match(url)) else ""
    login, _, place = url.removeprefix(scheme).rpartition("@")
    if "=" in login.partition("/")[2] + login.partition("?")[2]:  # that @ may be inside a password in the query
        return scheme + _HIDDEN
    host, slash, path = re.split(r"[?#]", place)[0].partition("/")
    if not re.fullmatch(r"(\[[^]]*]|[^:]*)(:\d*)?", host):  # a login with no host after it
        return scheme + _HIDDEN
    return scheme + host + slash + (_HIDDEN if "=" in path else path)
