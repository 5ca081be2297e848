import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr

import hrm_engine
from dashboard.paths import PACKAGE, SAMPLES
from dashboard.reports import figures
from dashboard.text import p_value

PAIR = ("essay1", "essay2")
CIRCLES = ("circle", "circle-open", "circle-open-dot")


def reviewed(source, **options):
    review = hrm_engine.monitor(hrm_engine.fit(hrm_engine.read_ratings(source), **options))
    return review, figures.rater_rows(review, review.fit.patz)


@pytest.fixture(scope="module")
def paper(paper):
    return paper, figures.rater_rows(paper, paper.fit.patz)


@pytest.fixture(scope="module")
def room():
    return pd.read_csv(SAMPLES / "training_room.csv")


def marks(figure, *symbols):
    """Every point that is drawn with one of these symbols."""
    traces = [trace for trace in figure.data if trace.type != "bar" and trace.marker.symbol in symbols]
    rows = [
        (t.yaxis, t.marker.symbol, data[0], x, y)
        for t in traces
        for data, x, y in zip(t.customdata, t.x, t.y, strict=True)
    ]
    return pd.DataFrame(rows, columns=["panel", "symbol", "rater", "x", "y"])


def heights(figure, name):
    """The height of each horizontal line of this name, provided that both its ends are drawn."""
    (trace,) = [trace for trace in figure.data if trace.name == name]
    assert np.isfinite(trace.x[0::3]).all() and (trace.x[1::3] > trace.x[0::3]).all()
    return trace.y[0::3]


def test_figure_4_counts_every_rater_and_marks_the_means(paper):
    review, rows = paper
    drawn = figures.figure4(review, rows, PAIR)
    assert [trace.y.sum() for trace in drawn.figure.data if trace.type == "bar"] == [34, 33]
    means = [trace.x[0] for trace in drawn.figure.data if trace.name == "Mean"]
    np.testing.assert_allclose(means, review.raters.groupby("item")["d"].mean())
    assert "pooled" in drawn.text


def test_figure_4_does_not_say_pooled_under_another_prior(room):
    assert "pooled" not in figures.figure4(*reviewed(room, prior="paper"), ["essay"]).text


def test_figure_5_marks_a_low_tau_only_beside_a_sound_d():
    raters = pd.DataFrame({"item": "a", "engine": False, "group": 1, "effects": "", "d": np.linspace(2, 5, 30)})
    raters["tau"] = raters["d"] / 2
    raters.loc[[15, 20], "tau"] = 0.5
    raters.loc[20, "effects"] = "Low precision"
    assert raters.index[figures._disputed(raters)].tolist() == [15]


def test_figure_5_fills_the_marked_raters(paper):
    rows = paper[1].copy()
    best = rows[rows["item"] == "essay2"]["d"].idxmax()
    rows.loc[best, "tau"] = 0.1
    drawn = figures.figure5(rows, ["essay2"])
    assert rows.loc[best, "rater"] in marks(drawn.figure, "circle")["rater"].tolist()
    assert len(marks(drawn.figure, "circle")) == drawn.rows["disputed"].sum()
    assert len(marks(drawn.figure, "circle", "circle-open")) == 33


def test_figure_6_has_the_lines_circles_and_triangles(paper):
    review, rows = paper
    figure = figures.figure6(review, rows, "essay2").figure
    criteria = review.criteria[review.criteria["item"] == "essay2"]
    np.testing.assert_allclose(heights(figure, "Intersection line"), [0.125, 0.375, 0.625, 0.875])
    np.testing.assert_allclose(heights(figure, "Typical rater"), criteria["typical"][:4])

    circles = marks(figure, *CIRCLES)
    np.testing.assert_allclose(np.sort(circles["y"]), np.sort(criteria.loc[criteria["drawn"], "relative"]))
    to_see = review.flags.query("item == 'essay2' and priority == 'act'")
    assert set(circles.query("symbol == 'circle'")["rater"]) == set(to_see["rater"])
    assert (circles["rater"] == "53").sum() == 3  # who never gave a 1

    triangles = marks(figure, "triangle-down", "triangle-down-open").set_index("rater")["y"]
    phi = review.fit.patz.query("item == 'essay2'").set_index("rater")["phi"]
    (zero,) = [trace.y[0] for trace in figure.data if trace.line.dash == "dot"]
    assert triangles.corr(phi) == pytest.approx(1) and triangles.median() == pytest.approx(zero, abs=0.05)
    assert triangles.max() < circles["y"].min()
    assert [figure.layout.xaxis.ticktext[int(x)] for x in circles["x"]] == circles["rater"].tolist()


def test_figure_6_is_drawn_before_the_patz_fit(paper):
    figure = figures.figure6(paper[0], figures.rater_rows(paper[0], None), "essay1").figure
    assert marks(figure, "triangle-down", "triangle-down-open").empty and len(marks(figure, "circle-open"))


def test_figure_7_states_r_p_and_n_for_both_measures(paper):
    drawn = figures.figure7(paper[1], PAIR)
    for note, measure in zip(drawn.figure.layout.annotations, ("d", "tau"), strict=True):
        wide = paper[1].pivot(index="rater", columns="item", values=measure).dropna()
        r, p = pearsonr(wide["essay1"], wide["essay2"])
        assert f"r = {r:.2f}, {p_value(p)}, n = 13" in note.text


def test_a_correlation_needs_three_pairs_that_vary(paper):
    rows = paper[1]
    for few in (rows[rows["rater"].isin(["1", "5"])], rows.assign(d=3.0)):
        assert "r needs 3 raters" in figures.figure7(few, PAIR).figure.layout.annotations[0].text


def test_each_panel_s_raters_carry_its_item(paper):
    for figure in (figures.figure5(paper[1], PAIR).figure, figures.figure8(*paper, PAIR).figure):
        assert {(trace.yaxis, trace.meta) for trace in figure.data} == {("y", "essay1"), ("y2", "essay2")}


def test_the_priority_on_an_item_is_that_of_its_most_urgent_flag(paper):
    review, rows = paper
    flags = review.flags.assign(priority=np.where(review.flags["effect"] == "central_tendency", "act", "watch"))
    rows = figures.rater_rows(SimpleNamespace(flags=flags, raters=review.raters), None).query("item == 'essay1'")
    assert rows.set_index("rater").loc[["11", "4", "3"], "priority"].tolist() == ["act", "watch", "ok"]
    assert figures.ordered_raters(rows, ["essay1"], "Flagged first")[:4] == ["11", "23", "4", "9"]


def test_groups_that_share_no_response_are_kept_apart(room):
    odd = room["rater"].str[1:].astype(int) % 2 == 1
    review, rows = reviewed(room.assign(examinee=room["examinee"] + 1000 * odd))
    group = rows.set_index("rater")["group"]
    for order in figures.ORDERS:
        assert group[figures.ordered_raters(rows, ["essay"], order)].tolist() == [1] * 6 + [2] * 6
    drawn = figures.paper_figures(review)
    assert all("do not compare across" in drawn[number].text for number in (4, 5, 6))
    assert [trace.y.sum() for trace in drawn[4].figure.data if trace.type == "bar"] == [6, 6]
    points = marks(drawn[5].figure, "circle", "circle-open")
    assert points["rater"].map(group).groupby(points["panel"]).unique().map(list).tolist() == [[1], [2]]
    assert [trace.x[0] for trace in drawn[6].figure.data if trace.name == "Not linked across"] == [5.5]


def test_figure_4_s_table_holds_what_its_chart_counts(room):
    review = hrm_engine.monitor(hrm_engine.fit(hrm_engine.read_ratings(room, engines=["R1"])))
    drawn = figures.figure4(review, figures.rater_rows(review, None), ["essay"])
    assert drawn.figure.data[0].y.sum() == len(drawn.rows) == 11 and "Engines are left out" in drawn.text


@pytest.mark.slow
def test_the_pool_s_phi_does_not_slide_into_the_circles(shared):
    review, rows = reviewed(shared / "data/long/sirt_ratings2.csv")
    assert rows.groupby("item")["phi"].median().abs().max() > 0.3
    assert rows.groupby("item")["phi_gap"].median().abs().max() < 0.15
    for item in review.items:
        figure = figures.figure6(review, rows, item).figure
        assert marks(figure, "triangle-down", "triangle-down-open")["y"].max() < marks(figure, *CIRCLES)["y"].min()


def test_one_call_gives_all_five_figures(paper):
    drawn = figures.paper_figures(paper[0], "essay2")
    assert [number for number, one in drawn.items() if one.figure] == [4, 5, 6, 7, 8]
    assert set(drawn[6].rows["item"]) == {"essay2"} and len(repr(drawn[6])) < 1000
    with pytest.raises(hrm_engine.InputError, match="'essay1', 'essay2'"):
        figures.paper_figures(paper[0], "essay3")


@pytest.mark.slow
def test_the_call_works_beside_a_user_s_own_dashboard(tmp_path):
    (tmp_path / "raterscope.py").write_bytes((PACKAGE / "reports/notebook.py").read_bytes())  # as it is installed
    (tmp_path / "dashboard.py").write_text("mine = True")
    script = (
        "import sys, hrm_engine, raterscope, dashboard; assert dashboard.mine and 'streamlit' not in sys.modules;"
        "review = hrm_engine.monitor(hrm_engine.fit(hrm_engine.read_ratings(sys.argv[1])));"
        "assert raterscope.figures(review)[6].figure.data"
    )
    subprocess.run([sys.executable, "-c", script, SAMPLES / "training_room.csv"], cwd=tmp_path, check=True)


def test_figure_8_stacks_the_shared_raters_in_one_order(paper):
    review, rows = paper
    order = figures.ordered_raters(rows, PAIR, "Leniency")
    triangles = marks(figures.figure8(review, rows, PAIR, order).figure, "triangle-down", "triangle-down-open")
    assert len(order) == 13
    assert [panel.sort_values("x")["rater"].tolist() for _, panel in triangles.groupby("panel")] == [order, order]


@pytest.mark.slow
def test_a_figure_that_the_data_cannot_support_says_why(room):
    review, rows = reviewed(room)
    assert "only one" in figures.figure7(rows, figures.best_pair(rows)).text

    review, rows = reviewed(room.assign(item=np.where(room["rater"].isin(["R1", "R2", "R3", "R4"]), "a", "b")))
    apart = figures.figure8(review, rows, figures.best_pair(rows))
    assert apart.figure is None and "both a and b" in apart.text

    review, rows = reviewed(room.groupby("examinee").sample(1, random_state=0))
    for drawn in (
        figures.figure4(review, rows, ["essay"]),
        figures.figure5(rows, ["essay"]),
        figures.figure6(review, rows, "essay"),
    ):
        assert drawn.figure is None and "Nobody else scored" in drawn.text


def test_names_are_text_in_a_chart(room):
    figure = figures.figure6(*reviewed(room.replace({"R1": "<b>x</b>", "essay": "<i>e</i>"})), "<i>e</i>").figure
    assert "&lt;b&gt;x&lt;/b&gt;" in figure.layout.xaxis.ticktext
    assert "<i>" not in figure.layout.annotations[0].text
