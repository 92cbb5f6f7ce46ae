"""Learning curves from users' CSV files."""

import pytest

from doom_hrl_envs.benchmarks.suite.declarations import read_curve


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_spreadsheets_delimiters_and_blank_rows_just_work(tmp_path, delimiter):
    text = "steps,score\r\n1000,0.25\r\n  \r\n,\r\n2e3,0.5\r\n".replace(",", delimiter)
    (tmp_path / "curve.csv").write_text(text, "utf-8-sig")
    assert read_curve(tmp_path / "curve.csv") == [(1000, 0.25), (2000, 0.5)]


def test_a_curve_without_points_is_refused(tmp_path):
    (tmp_path / "curve.csv").write_text("steps,score\n")
    with pytest.raises(ValueError, match="no rows"):
        read_curve(tmp_path / "curve.csv")
