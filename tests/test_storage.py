import numpy as np
import pytest

from lockon import storage
from lockon.errors import OutputError, SourceError
from lockon.storage import load_arrays, save_arrays


@pytest.fixture
def path(tmp_path):
    save_arrays(tmp_path / "file.npz", "thing", 2, {"values": np.arange(6.0)})
    return tmp_path / "file.npz"


def test_another_kind_a_newer_format_and_a_foreign_file_are_named(path):
    with pytest.raises(SourceError, match="not a lockon template: its kind is 'thing'"):
        load_arrays(path, "template", 2)
    with pytest.raises(SourceError, match=r"format 2.*upgrade"):
        load_arrays(path, "thing", 1)
    path.write_text("hello")
    with pytest.raises(SourceError, match="not a lockon thing"):
        load_arrays(path, "thing", 2)


def test_no_cut_or_altered_byte_gives_wrong_values_or_a_raw_error(path):
    good = path.read_bytes()
    for place in range(0, len(good), 2):
        for content in (good[:place], good[:place] + bytes([good[place] ^ 0x81]) + good[place + 1 :]):
            path.write_bytes(content)
            try:
                assert load_arrays(path, "thing", 2).array("values", float, 6).tolist() == [0, 1, 2, 3, 4, 5]
            except SourceError as error:
                assert path.name in str(error)


def test_pickle_is_refused(path):
    np.savez(path, kind="thing", version=1, values=np.array([{}]))
    with pytest.raises(SourceError, match="plain arrays"):
        load_arrays(path, "thing", 1)


def test_the_size_limit_holds_for_writing_and_unpacking(path, monkeypatch):
    monkeypatch.setattr(storage, "MAX_BYTES", 5000)
    with pytest.raises(OutputError):
        save_arrays(path, "thing", 1, {"values": np.zeros(1000)})
    assert load_arrays(path, "thing", 2).version == 2
    np.savez_compressed(path, kind="thing", version=1, values=np.zeros(1000))
    with pytest.raises(SourceError, match="too large"):
        load_arrays(path, "thing", 1)
