import pandas as pd
import pytest

from dashboard.paths import SAMPLES

pytestmark = pytest.mark.slow
PAGES = ["daily", "agreement", "verdicts", "engines", "overlap", "plan", "facets"]


def words(app):
    kinds = ("markdown", "caption", "info", "warning", "success", "error")
    return " ".join(element.value for kind in kinds for element in getattr(app, kind)).replace("\\", "")


def everything(app):
    tables = [table.value.to_csv() for table in app.dataframe]
    charts = [chart.proto.spec for chart in app.get("plotly_chart")]
    return " ".join([words(app), *tables, *charts, *(str(box.options) for box in app.selectbox)])


def test_every_page_shows_tables_and_hides_every_name(open_page):
    table = pd.read_csv(SAMPLES / "engines.csv", dtype=str)
    app = table.assign(**{name: "Secret" + table[name] for name in ("rater", "team", "examinee")})
    for page in PAGES:
        app = open_page(page, app, hidden=True)
        assert app.dataframe, page
        assert "Secret" not in everything(app), page


def test_without_second_reads_pages_say_what_they_would_add(open_page):
    app = pd.DataFrame({"examinee": range(6), "rater": list("AABBCC"), "score": [1, 2, 3, 1, 2, 3]})
    for page in ("agreement", "verdicts", "overlap"):
        app = open_page(page, app)
        assert "second reads would show" in words(app)
        assert app.get("plotly_chart")
    assert "Second reads or validity papers would show" in words(open_page("daily", app))
    assert "No rater is marked as an engine" in words(open_page("engines", app))


def test_slots_without_rater_ids_give_agreement_only(open_page):
    app = open_page("agreement", pd.DataFrame({"id": range(5), "score1": [1, 2, 3, 4, 5], "score2": [3, 3, 3, 4, 4]}))
    assert list(app.dataframe[0].value.loc[0, ["smd", "qwk"]]) == pytest.approx([0.338, 0.5], abs=0.005)
    assert "rater" not in open_page("daily", app).dataframe[0].value
    for page in ("verdicts", "overlap"):
        assert "no rater ids" in words(open_page(page, app))


def test_on_uto_linking_no_page_ranks_raters_across_groups(open_page, shared):
    app = open_page("overlap", shared / "data/long/uto_linking.csv")
    assert "2 groups that share no response" in words(app)
    assert [names.split("_")[0] for names in app.dataframe[0].value["members"]] == ["focal", "reference"]
    for page in ("agreement", "verdicts"):
        chart = open_page(page, app).get("plotly_chart")[-1].proto.spec
        assert "focal_" in chart
        assert "reference_" not in chart
    assert set(open_page("daily", app).dataframe[0].value["group"]) == {1, 2}


def test_a_leaders_own_target_is_applied_and_can_be_taken_back(open_page):
    app = open_page("daily", "training_room")
    assert "No target applies" in words(app)
    app.number_input[0].set_value(90)
    next(button for button in app.button if button.label == "Apply").click().run()
    assert "12 raters clearly below target" in words(app)
    next(button for button in app.button if button.label == "Use the defaults").click().run()
    assert "No target applies" in words(app)


def test_the_daily_table_narrows_to_a_day_and_a_team(open_page):
    app = open_page("daily", "engines")
    app.selectbox(key="daily_day").select_index(1)
    app.selectbox(key="team").select("Team A").run()
    assert set(app.dataframe[0].value["rater"]) == {"R3", "R6", "R9", "R12"}
    assert set(app.dataframe[0].value["validity_n"]) == {5}


def test_a_share_just_short_of_its_target_is_not_shown_as_reaching_it(open_page):
    """1,625 of 2,501 is 64.97%."""
    first = pd.DataFrame({"examinee": range(2501), "rater": "A", "score": 1})
    table = pd.concat([first, first.assign(rater="B", score=1 + (first["examinee"] >= 1625))])
    shown = open_page("daily", table, exact_target=0.65).dataframe[0].value
    assert list(shown.loc[0, ["standing", "exact"]]) == ["Below: exact", 0.649]


def test_only_an_engine_with_full_evidence_is_green(open_page):
    app = open_page("engines", "engines")
    assert ["Engine A" in box.value for box in app.success] == [True]
    app = open_page("engines", "engines", subgroup_size=1000)
    assert not app.success
    assert "Engine A** cannot be judged: subgroup 'English learners' has fewer than 1,000" in words(app)


def test_the_plan_follows_the_budget_and_facets_keep_groups_apart(open_page):
    table = pd.read_csv(SAMPLES / "training_room.csv", dtype=str)
    other = table.assign(examinee="x" + table["examinee"], rater="x" + table["rater"])
    app = open_page("plan", pd.concat([table, other]))
    app.number_input[0].set_value(70).run()
    plan, outlook = (shown.value for shown in app.dataframe)
    assert plan["reads"].sum() == 70
    assert "30 link groups that share no response" in words(app)
    assert outlook["reported"].is_monotonic_increasing
    raters = open_page("facets", app).dataframe[0].value
    assert raters["group"].tolist() == 12 * [1] + 12 * [2]
    assert raters["rater"].str.startswith("x").groupby(raters["group"]).nunique().tolist() == [1, 1]
