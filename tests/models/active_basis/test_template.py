from pathlib import Path

import cv2
import numpy as np
import pytest

from lockon import LockonError, Template
from lockon.box import iou
from lockon.cli import main
from lockon.frame import Frame
from lockon.media.drawing import Annotator
from lockon.models.active_basis import detection
from lockon.models.active_basis.learning import TemplateSettings
from lockon.models.active_basis.matching import Perturbation
from lockon.models.active_basis.shared_sketch import SketchSettings
from lockon.result import Result, State

BOX = (20, 20, 44, 56)
FORMAT_1 = Path(__file__).with_name("house-format-1.npz")


def house(bend=0, left=20, width=150):
    """An outline at `BOX` beside a ring. `bend` moves its walls outwards and its floor up."""
    picture = np.full((110, width), 200, np.uint8)
    corners = [(4 - bend, 52 - bend), (4 - bend, 22), (22, 3), (40 + bend, 22), (40 + bend, 52 - bend)]
    cv2.fillPoly(picture, [np.add(corners, (left, 20)).astype(np.int32)], 60, cv2.LINE_AA)
    return cv2.circle(picture, (112, 66), 20, 60, 3, cv2.LINE_AA)


@pytest.fixture(scope="module")
def template():
    return Template.learn(house(), box=BOX)


@pytest.mark.parametrize(("kernel", "factor"), [("linear", 0.7), ("rbf", 1.4), ("polynomial", 1), ("sigmoid", 2)])
def test_it_is_found_at_another_size_and_the_same_after_saving(kernel, factor, tmp_path):
    learned, image = Template.learn(house(), box=BOX, kernel=kernel), cv2.resize(house(), None, fx=factor, fy=factor)
    learned.save(tmp_path / "house")
    best, second = learned.detect(image, top=2)
    assert iou(best.box, np.multiply(BOX, factor)) > 0.7
    assert best.probability > 0.5 > second.probability
    assert Template.load(tmp_path / "house").detect(image, top=2) == [best, second]


def test_likelihood_weights_find_it_in_a_far_tile():
    learned = Template.learn(house()[20:76, 20:64])
    (best,) = learned.detect(house(left=900, width=1000), min_height=45)
    assert iou(best.box, (900, 20, 44, 56)) > 0.7
    assert best.score > 0 and best.probability is None


def test_deformation_explains_a_bent_outline():
    def explained(**sketch):
        settings = TemplateSettings(sketch=SketchSettings(elements=12, **sketch))
        coding = Template.learn(house(), box=BOX, settings=settings).encode(house(bend=2), BOX)
        return np.square(np.abs(coding.coefficients)).sum()

    assert explained() > 1.1 * explained(perturbation=Perturbation(0, 0))


def test_the_reconstruction_is_the_sum_of_coefficients_times_elements(template):
    (coding,) = template.codings
    total = np.zeros(np.add(coding.image.shape, 16))
    for c, (k, row, column) in zip(coding.coefficients, coding.elements, strict=True):
        kernel = template.model.dictionary.kernels[k]
        total[row : row + 17, column : column + 17] += c.real * kernel.real + c.imag * kernel.imag
    assert coding.reconstruction == pytest.approx(total[8:-8, 8:-8], abs=0.01)
    assert coding.residual.var() < coding.image.var()


def test_format_1_still_opens():
    assert iou(Template.load(FORMAT_1).detect(house())[0].box, BOX) > 0.7


@pytest.mark.parametrize("change", [{"height": 4}, {"weights": [1.0]}, {"bias": np.nan}, {"scale": 0.2}, {"kernel": 1}])
def test_a_damaged_field_is_refused(change, tmp_path):
    with np.load(FORMAT_1) as fields:
        np.savez(tmp_path / "bad.npz", **{**fields, **change})
    with pytest.raises(LockonError, match="damaged"):
        Template.load(tmp_path / "bad.npz")


def test_what_cannot_be_learned_is_refused():
    with pytest.raises(LockonError, match="no edges"):
        Template.learn(np.zeros((50, 50), np.uint8))
    with pytest.raises(LockonError, match="needs negatives"):
        Template.learn(house(), kernel="rbf")


def test_the_annotator_draws_the_sketch(template):
    (best,) = template.detect(house())
    plain, sketched = (
        Annotator().draw(Frame(house()), Result(0, 0, State.TRACKING, best.box, sketch=sketch))
        for sketch in (None, best.sketch)
    )
    changed = (plain != sketched).any(axis=2)
    assert changed[:, :75].sum() > 100 and not changed[:, 75:].any()


def test_commands_learn_detect_draw_and_spare_their_inputs(tmp_path, monkeypatch, capfd, restore_threads):
    def run(line):
        with pytest.raises(SystemExit) as stopped:
            main(["template", *line.split()])
        return stopped.value.code

    monkeypatch.chdir(tmp_path)
    cv2.imwrite("a.png", house())
    cv2.imwrite("ring.png", house()[:, 80:])
    assert run("learn a.png --box 20,20,44,56 --negatives ring.png --out t.npz") == 0
    assert run("detect t.npz a.png --draw seen") == 0
    _, row = capfd.readouterr().out.splitlines()
    assert iou([float(value) for value in row.split(",")[1:5]], BOX) > 0.7
    assert cv2.imread("t.sketch.png").std() > 10 and cv2.imread("seen/a.detected.png").shape == (110, 150, 3)
    assert (run("learn a.png --out a.png"), run("learn t.sketch.png --out t.npz"), run("detect a.png a.png")) == (
        2,
        2,
        1,
    )


def test_screening_a_large_image_skips_tiles_and_changes_no_detection(template, monkeypatch):
    image = cv2.resize(np.random.default_rng(0).integers(120, 230, (60, 90), np.uint8), (1100, 700))
    for factor, top, left in (1, 570, 900), (2, 40, 60):
        small = cv2.resize(house(), None, fx=factor, fy=factor)
        image[top : top + small.shape[0], left : left + small.shape[1]] = small
    searched, peaks = [], detection._peaks
    monkeypatch.setattr(detection, "_peaks", lambda *given: searched.append(1) or peaks(*given))
    screened, few = template.detect(image, top=2), len(searched)
    monkeypatch.setattr(detection, "_ALLOWANCE", np.inf)
    assert template.detect(image, top=2) == screened
    assert few < len(searched) - few
