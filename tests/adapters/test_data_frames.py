import motmetrics
import numpy as np
import pandas

from lockon.box import iou
from lockon.media.rows import open_rows


def written(results, path):
    with open_rows(path) as rows:
        for result in results:
            rows.write(result)
    return path


def test_a_data_frame_of_results_matches_the_csv(clip, tmp_path):
    table = pandas.DataFrame(result.as_row() for result in clip.results)
    pandas.testing.assert_frame_equal(table, pandas.read_csv(written(clip.results, tmp_path / "a.csv")), atol=0.051)
    assert pandas.DataFrame([clip.results[23].as_row()]).x.dtype == float


def test_motmetrics_loads_and_scores_the_motchallenge_output(clip, tmp_path):
    table = motmetrics.io.loadtxt(written(clip.results, tmp_path / "a.txt"), fmt="mot15-2D")
    tracked = [result for result in clip.results if result.box]
    assert list(table.index) == [(result.frame + 1, 1) for result in tracked]
    boxes = table[["X", "Y", "Width", "Height"]]
    np.testing.assert_allclose(boxes, [result.box for result in tracked], atol=0.051)

    # The distances are ours because motmetrics 1.4 computes its own with a function that NumPy 2 removed.
    events = motmetrics.MOTAccumulator()
    for (frame, identity), box in boxes.iterrows():
        events.update([1], [identity], [[1 - iou(box, clip.truth[frame - 1])]], frameid=frame)
    assert motmetrics.metrics.create().compute(events, metrics=["motp"]).motp.item() < 0.4
