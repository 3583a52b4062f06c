import inspect

import lockon


def test_public_signatures_can_be_read():
    """Reading one evaluates its annotations, so a name that only type checkers import must stay in quotes."""
    public = [getattr(lockon, name) for name in lockon.__all__]
    methods = [each for kind in filter(inspect.isclass, public) for _, each in inspect.getmembers(kind)]
    signatures = {each: inspect.signature(each) for each in filter(inspect.isfunction, public + methods)}
    assert "rule" in signatures[lockon.Session.__init__].parameters
    assert "name" in signatures[lockon.create_tracker].parameters
