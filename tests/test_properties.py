"""Laws for boxes, settings and file readers, on generated input that is the same in every run."""

import math
from contextlib import suppress
from dataclasses import fields
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from lockon.box import MIN_SIDE, checked_box, iou
from lockon.cli.options import parse_box, parse_span
from lockon.errors import SourceError, UsageError
from lockon.features.movers import MoverSettings
from lockon.locking.published import PublishedSettings
from lockon.locking.search import SearchSettings
from lockon.media.tables import Table
from lockon.models.active_basis.learning import TemplateSettings
from lockon.models.active_basis.shared_sketch import SketchSettings
from lockon.models.mil import MILSettings
from lockon.ptz.controller import ControlSettings
from lockon.storage import load_arrays, save_arrays
from lockon.trackers.active_basis import ActiveBasisSettings
from lockon.trackers.covariance import CovarianceSettings
from lockon.trackers.fusion import FusionSettings
from lockon.trackers.meanshift import MeanShiftSettings
from lockon.tracks.settings import TrackingSettings
from lockon.tracks.target import Target

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
places, sides = st.floats(-400, 400), st.floats(1, 400)
boxes = st.tuples(places, places, sides, sides)
SETTINGS = [
    *(MoverSettings, PublishedSettings, SearchSettings, TemplateSettings, SketchSettings, MILSettings),
    *(ControlSettings, TrackingSettings, ActiveBasisSettings, CovarianceSettings, MeanShiftSettings),
    FusionSettings,
]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "file"


@seeded
@given(boxes | st.tuples(*[st.floats()] * 4))
def test_a_box_is_refused_or_fits_the_frame(values):
    with suppress(UsageError):
        x, y, w, h = checked_box(values, 320, 180)
        assert min(x, y, 320 - x - w, 180 - y - h, w - MIN_SIDE, h - MIN_SIDE) >= -1e-6


@seeded
@given(boxes, boxes)
def test_overlap_is_a_symmetric_share(first, second):
    assert 0 <= iou(first, second) == iou(second, first) <= 1 + 1e-9
    assert iou(first, first) == pytest.approx(1)


@seeded
@given(boxes, st.sampled_from([",", " ", ", ", " , ", "\t"]), st.sampled_from(["{}", " {} ", "({})", "[{}]"]))
def test_a_typed_box_is_read_back(box, separator, frame):
    assert parse_box(frame.format(separator.join(map(str, box)))) == box


@seeded
@given(st.integers(0, 10**8))
def test_a_typed_time_is_read_back_and_an_integer_is_a_frame(number):
    time = timedelta(milliseconds=number % 86_400_000)
    assert parse_span(str(time), str(number)) == (time, number)


@pytest.mark.parametrize("kind", SETTINGS)
@settings(seeded, max_examples=10)
@given(st.floats(max_value=-1e-9) | st.sampled_from([math.nan, None, "3"]))
def test_a_senseless_setting_is_named(kind, value):
    for field in fields(kind):
        if field.type in (int, float) and field.default >= 0:
            with pytest.raises(UsageError, match=field.name):
                kind(**{field.name: value})


@seeded
@given(st.lists(boxes, min_size=1, max_size=4), st.sampled_from([",", ";", "\t", " "]), st.sampled_from(["\n", "\r\n"]))
def test_a_table_is_read_back(file, rows, separator, ending):
    file.write_bytes(ending.join(separator.join(map(str, row)) for row in rows).encode())
    assert np.array_equal(Table.read(file).columns("xywh"), rows)


@seeded
@given(st.binary() | st.text('019,;. \t\n"-em').map(str.encode))
def test_any_bytes_give_a_table_or_name_a_line(file, content):
    file.write_bytes(content)
    try:
        assert Table.read(file).columns("xywh").shape[1] == 4
    except SourceError as error:
        assert ", line " in str(error)


@seeded
@given(arrays(st.sampled_from(["f2", "f8", "i4", "U2", "?"]), array_shapes(min_dims=0, min_side=0)))
def test_any_array_is_stored_exactly_and_is_not_taken_for_a_target(file, array):
    save_arrays(file, "target", 1, {"views": array})
    assert load_arrays(file, "target", 1).arrays["views"].tobytes() == array.tobytes()
    with pytest.raises(SourceError, match="is damaged: views"):
        Target.load(file)
