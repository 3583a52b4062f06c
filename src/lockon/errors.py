"""The errors that lockon raises on purpose. Each message is one line that names the cause."""

from importlib.util import find_spec


class LockonError(Exception):
    """A failure that the user can act on. The command line prints it and exits with status 1."""


class UsageError(LockonError, ValueError):
    """A wrong call: a bad box, frame, name or setting. The command line exits with status 2."""


class SourceError(LockonError):
    """An input that cannot be opened or read."""


class OutputError(LockonError):
    """An output that cannot be written."""


def require_extra(extra: str, *modules: str) -> None:
    """Fail, naming the install command, unless all of the top-level `modules` can be imported."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise LockonError(f"this needs {' and '.join(missing)}: run pip install '.[{extra}]' in lockon's folder")
