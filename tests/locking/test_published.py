import numpy as np

import lockon
from lockon.box import common_area
from lockon.locking.published import PublishedRule, PublishedSettings, learn_targets
from lockon.media.scene import Scene, Walker

SETTINGS = PublishedSettings()


def bags_around(*centres, seed=0):
    random = np.random.default_rng(seed)
    return [np.vstack([random.normal(centre, 0.3, (12, 2)) for centre in centres]) for _ in range(10)]


def test_remove_and_retrain_finds_each_target_and_then_stops():
    left, right, background = (-4, 0), (4, 0), (0, 0)
    models = learn_targets(bags_around(left, right), bags_around(background), SETTINGS)
    accepted = [tuple(model.instance_probabilities(np.array([left, right, background])) > 0.5) for model in models]
    assert sorted(accepted) == [(False, True, False), (True, False, False)]


def test_bags_that_share_nothing_but_background_give_no_target():
    assert learn_targets(bags_around((0, 0)), bags_around((0, 0), seed=1), SETTINGS) == []


def test_somebody_in_half_of_the_bags_is_no_target():
    positives = bags_around((4, 0))[:5] + bags_around((4, 0), (-4, 0))[5:]
    (model,) = learn_targets(positives, bags_around((0, 0)), SETTINGS)
    assert model.instance_probabilities(np.array([(4, 0)])) > 0.9


def test_the_rule_locks_on_to_a_lone_walker():
    session = lockon.Session(rule=PublishedRule)
    for shot in Scene(fps=10, duration=3, walkers=[Walker()]):
        if (result := session.update(shot.frame)).box:
            break
    assert common_area(result.box, shot.target) > 0.6 * shot.target.area


def test_the_background_variant_finds_somebody_who_stands_still():
    shots = list(Scene(fps=10, duration=1.3, still=True, walkers=[Walker(speed=0)]))
    empty = Scene(still=True, walkers=[]).shot(0).frame
    frames = [shot.frame for shot in shots]
    *_, last = lockon.localize(frames, patches=[(50, 130)], background=empty, published=True)
    assert common_area(last.candidates[0].box, shots[-1].target) > 0.5 * shots[-1].target.area
