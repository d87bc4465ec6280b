"""The finder on the real clouds of the reference data."""

import numpy as np
import real_clouds
import reference

import fastfit as ff


def test_real_stems(data):
    found, others = real_clouds.stem_scores(real_clouds.stem_slices(data), range(2))
    assert found > 0.9
    assert others < 0.15


def test_the_walls_of_a_real_corridor(data):
    for seed in range(3):
        walls = ff.find_lines(real_clouds.corridor(data), seed=seed)
        assert walls.rms.max() < 0.5
        assert walls.inliers.mean() > 0.7


def test_rounded_ranges_make_no_circle_about_the_scanner(data):
    for scan in reference.lidar_scans(data):
        assert (np.hypot(*ff.find_circles(scan).center.T) > 0.05).all()


def test_a_real_board_has_one_line_an_edge(data):
    assert len(ff.find_lines(real_clouds.board_contours(data))) == 11
