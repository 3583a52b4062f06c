"""The runner and docs/benchmarks.md agree. Nothing is measured here."""

import pkgutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent)


def test_the_page_has_one_place_for_each_table_of_the_runner():
    from benchmarks.catalogue import BENCHMARKS
    from benchmarks.tables import PAGE, places

    assert sorted(places(PAGE)) == sorted({table for each in BENCHMARKS.values() for table in each.tables})


def test_every_benchmark_imports():
    from benchmarks.catalogue import BENCHMARKS

    assert all(callable(pkgutil.resolve_name(each.function)) for each in BENCHMARKS.values())


def test_a_failure_leaves_its_table_as_it_was_and_the_next_is_written(tmp_path, monkeypatch):
    from benchmarks.catalogue import Benchmark
    from benchmarks.run import Run
    from benchmarks.runner import run_all

    (tmp_path / "made_up.py").write_text("broken = lambda run: 1 / 0\nsound = lambda run: {'b': [['New'], [2]]}\n")
    monkeypatch.syspath_prepend(tmp_path)
    page, before = tmp_path / "page.md", "<!-- table: a -->\n| Old |\n|---|\n| 1 |\n\n<!-- table: b -->\n"
    page.write_text(before + "| Old |\n|---|\n| 0 |\n| 1 |\n\nProse.\n")
    benchmarks = {"broken": Benchmark("made_up:broken", 0, ("a",)), "sound": Benchmark("made_up:sound", 0, ("b",))}
    assert run_all(benchmarks, Run(tmp_path, tmp_path), page) == ["broken"]
    assert page.read_text() == before + "| New |\n|---|\n| 2 |\n\nProse.\n"
