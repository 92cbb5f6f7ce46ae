"""Learning curves from users' CSV files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doom_hrl_envs.benchmarks.evaluation.curves import read_curve


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_spreadsheets_delimiters_and_blank_rows_just_work(tmp_path, delimiter):
    text = "steps,score\r\n1000,0.25\r\n  \r\n,\r\n2e3,0.5\r\n".replace(",", delimiter)
    (tmp_path / "curve.csv").write_text(text, "utf-8-sig")
    assert read_curve(tmp_path / "curve.csv") == [(1000, 0.25), (2000, 0.5)]


def test_a_curve_without_points_is_refused(tmp_path):
    (tmp_path / "curve.csv").write_text("steps,score\n")
    with pytest.raises(ValueError, match="no rows"):
        read_curve(tmp_path / "curve.csv")


@pytest.mark.parametrize(
    "text",
    [
        "Wall time,Step,Value\n1700000000.5,1000,0.25\n1700000090.5,2000,0.5\n",
        ",steps,score\n0,1000,0.25\n1,2000,0.5\n",
        "Unnamed: 0,a,b\n0,1000,0.25\n1,2000,0.5\n",
        "score,steps\n0.25,1000\n0.5,2000\n",
        "steps,mine,std\n1000,0.25,9\n2000,0.5,9\n",
        "time/fps,rollout/ep_rew_mean,time/total_timesteps\n9,,500\n9,0.25,1000\n9,0.5,2000\n",
        "My run of 2026-01-02\n\nsteps,score\n1000,0.25\n2000,0.5\n",
        "My run,,\nsteps,score,\n1000,0.25,\n2000,0.5,\n",
        "Schritte;Wert\n1.000;0,25\n2.000;0,5\n",
        'steps,score\n1000,"0,25"\n2000,"0,5"\n',
        'steps,score\n"1,000",.25\n"2,000",5e-1\n',
        "1000\t0,25\n2000\t0,5",
    ],
)
def test_columns_are_found_by_the_header_and_numbers_as_they_are_spelled(tmp_path, text):
    (tmp_path / "curve.csv").write_text(text)
    assert read_curve(tmp_path / "curve.csv") == [(1000, 0.25), (2000, 0.5)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1000,oops\n2000,0.5\n", "row 1 of .* has 'oops'"),
        ("steps,score\n1O00,0.25\n2000,0.5\n", "row 2 of .* has '1O00'"),
        ("steps,score\n?,?\n2000,0.5\n", "row 2 of .* has '\\?'"),
        ("a,b,c\n1,2,3\n", "cannot tell the steps and the score"),
        ("loss,step,entropy\n1,2,3\n", "cannot tell the steps and the score"),
        ('steps,score\n1000,"1,250"\n', "thousands or a decimal separator"),
        ("steps;score\n1000;0,5\n2000;0.7\n", "row 3 of .* has '0.7'"),
    ],
)
def test_a_bad_row_or_a_doubt_is_refused(tmp_path, text, message):
    (tmp_path / "curve.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_curve(tmp_path / "curve.csv")


def test_a_row_of_totals_is_no_point(tmp_path):
    (tmp_path / "curve.csv").write_text(
        "Wall time,Step,Value\n5,1000,0.25\n6,2000,0.5\nTotal,3000,1"
    )
    assert read_curve(tmp_path / "curve.csv") == [(1000, 0.25), (2000, 0.5)]


@given(
    st.lists(st.tuples(st.integers(0, 10**9), st.floats(-1e6, 1e6)), min_size=1),
    st.sampled_from([(",", "."), (";", ","), ("\t", ".")]),
)
def test_any_curve_survives_writing_and_reading(tmp_path_factory, points, signs):
    rows = [f"{steps}{signs[0]}{repr(score).replace('.', signs[1])}" for steps, score in points]
    (path := tmp_path_factory.getbasetemp() / "curve.csv").write_text("\n".join(rows))
    assert read_curve(path) == points
