"""The Models page and `raterscope compare`."""

import pandas as pd
import pytest

from dashboard.commands.compare import NAMES
from dashboard.commands.main import main
from hrm_engine.simulate import Design, even_item, simulate

TABLE = simulate(Design(150, (even_item("*one*", 3), even_item("two", 3)), raters=3, reads=3)).ratings


def open_tab(app, name):
    app.session_state["models_tab"] = name
    app.run()
    assert not app.exception, app.exception[0].stack_trace
    return app


@pytest.mark.slow
def test_every_tab_shows_its_table_and_hidden_names_stay_hidden(open_page):
    app = open_page("models", TABLE.assign(rater="Secret " + TABLE["rater"]), hidden=True)
    assert app.dataframe[0].value["parameter"].tolist()[:3] == ["a", "b1", "b2"]
    assert open_tab(app, "Checks").dataframe[0].value["item"].tolist() == ["*one*", "two"]
    assert "Secret" not in app.get("plotly_chart")[0].proto.spec
    assert "Many-facet Rasch" in open_tab(app, "Comparison").dataframe[0].value["model"].tolist()


@pytest.mark.slow
def test_one_item_says_why_it_has_no_theta(open_page):
    app = open_tab(open_page("models", TABLE.query("item == 'two'")), "Items")
    assert any("one item alone" in note.value for note in app.info)


@pytest.mark.slow
def test_the_button_applies_the_recommended_model(open_page):
    table = simulate(Design(400, (even_item("essay", 3, d=3),), raters=6, reads=6)).ratings
    app = open_tab(open_page("models", table, classes=2), "Comparison")
    assert "Change to “3 classes”" in app.info[0].value
    next(button for button in app.button if "3 classes" in button.label).click()
    open_tab(app, "Comparison")
    assert app.info[0].value.startswith("Keep this model")
    assert not any("classes" in button.label for button in app.button)


@pytest.mark.slow
def test_compare_writes_every_table_and_reports_the_papers_test(tmp_path, capsys):
    TABLE.to_csv(tmp_path / "ratings.csv", index=False)
    assert main(["compare", str(tmp_path / "ratings.csv"), "--out", str(tmp_path / "out"), "--link", "probit"]) == 0
    tables = {name: pd.read_csv(tmp_path / "out" / f"{name}.csv") for name in NAMES}
    assert all(len(table) for table in tables.values())
    assert "Logistic raters" in tables["models"]["model"].tolist()
    assert list(tables["theta_errors"]) == ["raters", "hrm", "facets", "floor"]
    assert len(tables["facets_examinees"]) == 150
    assert "“Partial credit” against “As fitted”" in capsys.readouterr().out
