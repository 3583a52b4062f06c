"""Optional dependencies, which are installed as extras."""

from importlib.util import find_spec

from lockon.errors import LockonError


def require_extra(extra: str, *modules: str) -> None:
    """Fail, naming the install command, unless all of the top-level `modules` can be imported."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise LockonError(f"this needs {' and '.join(missing)}: run pip install '.[{extra}]' in lockon's folder")
