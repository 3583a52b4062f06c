"""What may be shown of a stream's URL."""

import re

_SCHEME = re.compile(r"\s*[a-z][a-z0-9+.-]+:/+", re.IGNORECASE)
_HIDDEN = "..."
_LOGIN_PASSWORD = re.compile(r"(://[^/@:]*):.*@")
_NAMED_PASSWORD = re.compile(r"[?&_](password|passwd|pass|pwd)=", re.IGNORECASE)


def safe_name(url: str) -> str:
    """`url` without its login, path or query, since cameras take passwords and tokens in all three.

    No URL parser is used: users paste passwords that hold an unescaped `@`, `/`, `?` or `#`.
    """
    scheme = match.group() if (match := _SCHEME.match(url)) else ""
    login, _, place = url.removeprefix(scheme).rpartition("@")
    if re.search("[/?#]", login):  # that @ may be inside a secret in the path or the query
        return scheme + _HIDDEN
    host, slash, path = re.split(r"[?#]", place)[0].partition("/")
    if not re.fullmatch(r"(\[[^]]*]|[^:]*)(:\d*)?", host):  # a login with no host after it
        return scheme + _HIDDEN
    return scheme + host + slash + (path and _HIDDEN)


def holds_password(url: str) -> bool:
    return bool(_LOGIN_PASSWORD.search(url) or _NAMED_PASSWORD.search(url))


def shareable(url: str) -> str | None:
    """`url` without its password, for a configuration. `None` if the path or the query seems to be the secret."""
    plain = _LOGIN_PASSWORD.sub(r"\1@", url)
    return None if holds_password(plain) or (plain.startswith("rtsps") and "@" not in plain) else plain
