import re

import pandas as pd
import pytest

import hrm_engine
from dashboard import navigation
from dashboard.paths import SAMPLES
from dashboard.reports import privacy
from dashboard.reports.tables import TABLES, output_table
from hrm_engine.ratings import Upload


@pytest.fixture(scope="module")
def named():
    """The training room, with "secret" in every name, and some rows that are left out."""
    table = pd.read_csv(SAMPLES / "training_room.csv", dtype=str)
    for column in ("rater", "team", "examinee"):
        table[column] = "secret " + table[column]
    table.loc[0, ["rater", "examinee", "team", "score"]] = ["secret visitor", "secret child", "secret team", ""]
    table.loc[1, "score"] = "ask secret R3"
    return table


def read(table, **options):
    return hrm_engine.read_ratings(Upload("secret.csv", table.to_csv(index=False).encode()), **options)


def test_no_output_table_or_setting_holds_a_name(named):
    hidden = privacy.hide_names(read(named, leave_out=["secret R12"], reference_raters=["secret R1", "secret R3"]))
    review = hrm_engine.monitor(hrm_engine.fit(hidden))
    assert len(hidden.excluded) == 62 and len(hidden.settings.reference_raters) == 2
    for text in (*(output_table(review, name).to_csv() for name in TABLES), hidden.table.to_csv(), str(hidden.notes)):
        assert "secret" not in text
    assert "secret" not in hidden.settings.to_toml()
    for name, column in (("raters", "rater"), ("agreement", "rater"), ("examinees", "examinee")):
        assert output_table(review, name, hidden=True)[column].is_monotonic_increasing


def test_an_alias_does_not_depend_on_who_else_is_in_the_file(named):
    everyone, some = (
        privacy.aliases(read(table), "rater") for table in (named, named[named["team"] != "secret Team A"])
    )
    assert (everyone[some.index].str[:3] == some.str[:3]).all()


def test_aliases_are_distinct_among_thousands_and_in_no_telling_order():
    table = pd.DataFrame({"examinee": range(6000), "rater": range(6000), "score": [1, 2, 3] * 2000})
    alias = privacy.aliases(read(table), "rater")
    assert alias.nunique() == 6000
    assert abs(alias.rank().reset_index(drop=True).corr(table["rater"])) < 0.1  # eight standard errors


def test_aliases_last_on_one_machine_and_differ_on_another(named, monkeypatch, tmp_path):
    def on_machine(folder):
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / folder))
        privacy._key.cache_clear()
        return privacy.aliases(read(named), "rater").tolist()

    assert on_machine("a") == on_machine("a") != on_machine("b")


@pytest.mark.slow
def test_hiding_names_changes_no_number(open_page, named):
    app = open_page("flags", named)
    shown = pd.concat(table.value for table in app.dataframe)
    hidden = pd.concat(table.value for table in app.toggle(key="hide_names").set_value(True).run().dataframe)
    alias = privacy.aliases(read(named), "rater")
    pd.testing.assert_frame_equal(hidden, shown.assign(rater=shown["rater"].map(alias)))


def test_the_settings_page_refuses_while_names_are_hidden(open_page, named):
    app = open_page("settings", named, hidden=True, leave_out=["secret R12"])
    assert "Hide names" in app.info[0].value and not app.multiselect


@pytest.mark.slow
def test_no_page_lists_raters_in_the_order_of_their_real_names(open_page):
    real_order = privacy.aliases(hrm_engine.read_ratings(SAMPLES / "scoring_window.csv"), "rater").tolist()
    any_alias = re.compile(rf"\b(?:{'|'.join(real_order)})\b")
    app, lists, telling = open_page("today", "scoring_window", hidden=True), 0, []
    for name in sorted(navigation.offered(hrm_engine.read_ratings(SAMPLES / "scoring_window.csv"), True)):
        open_page(name, app)
        texts = [table.value.to_csv() for table in app.dataframe] + [str(box.options) for box in app.selectbox]
        for text in texts + [chart.proto.spec for chart in app.get("plotly_chart")]:
            places = [real_order.index(alias) for alias in dict.fromkeys(any_alias.findall(text))]
            lists += len(places) == len(real_order)
            # Ten in a row by chance: about once in half a million lists.
            if any(run == sorted(run) for run in (places[at : at + 10] for at in range(len(places) - 9))):
                telling.append((name, text[:80]))
    assert lists > 10 and not telling
