import numpy as np

from lockon.appearance.signature import LENGTH
from lockon.appearance.view import FEATURES
from lockon.box import Box
from lockon.trackers.base import Match
from lockon.tracks.association import Tracks
from lockon.tracks.claims import Claim
from lockon.tracks.following import assigned
from lockon.tracks.track import Sighting
from lockon.weights import fitted_weights

PICTURE = Box(0, 0, 400, 200)


def walker(x, look):
    return Sighting(Box(x, 50, 30, 80), 0.7, 1.0, False, np.eye(1, LENGTH + FEATURES, look, np.float32)[0])


def run(looks):
    tracks, left = Tracks(), []
    for sightings in looks:
        tracks.predict(np.eye(3), 0.2)
        left += tracks.update(sightings, fitted_weights(objects=True).association, PICTURE)
    return {track.id: int(track.latest.descriptor.argmax()) for track in tracks.all}, [track.id for track in left]


def test_ids_outlast_a_crossing_in_which_one_is_hidden():
    looks = [[walker(100 + 10 * n, 0)] + [walker(220 - 10 * n, 1)] * (abs(n - 6) > 1) for n in range(13)]
    assert run(looks) == ({1: 0, 2: 1}, [])


def test_somebody_else_far_away_starts_a_new_track():
    assert run([[walker(50, 0)]] * 5 + [[walker(300, 1)]])[0] == {1: 0, 2: 1}


def test_only_one_who_walks_out_has_left():
    looks = [[walker(100, 0), walker(300 + 12 * n, 1)] for n in range(7)] + [[]] * 10
    assert run(looks) == ({}, [2])


def claim(x, odds):
    return Claim("found", Match(Box(x, 50, 30, 80), 1.0), None, None, {}, odds)


def test_two_targets_never_get_one_place_and_the_less_sure_takes_its_second_best():
    chosen = assigned({"a": [claim(100, 3.0)], "b": [claim(103, 4.0), claim(200, 1.0)], "c": [claim(98, 0.5)]}, [])
    assert {name: each.match.box.x for name, each in chosen.items()} == {"a": 100, "b": 200}


def test_a_place_that_is_taken_by_a_mark_is_not_given_away():
    assert assigned({"a": [claim(100, 9.0)]}, [Box(102, 50, 30, 80)]) == {}
