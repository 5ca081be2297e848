import pytest

from hrm_engine.simulate import realistic, simulate, standard_effect

pytestmark = pytest.mark.slow


def words(app):
    shown = [*app.markdown, *app.caption, *app.error, *app.warning, *app.info]
    return " ".join(part.value for part in shown).replace("\\", "").replace("\u2060", "")


def apply(app, typed):
    app.text_input[0].set_value(typed)
    app.session_state["rescoring_tab"] = "Decisions at a cut score"
    return next(button for button in app.button if button.label == "Apply").click().run()


def test_the_budget_is_a_setting_and_only_cuts_that_suit_the_total_are_kept(open_page):
    app = open_page("rescoring", "paper_design")
    space = app.session_state["workspace"]
    app.number_input[0].set_value(50).run()
    assert len(app.dataframe[0].value) == space.settings.reread_budget == 50
    app.session_state["rescoring_tab"] = "Decisions at a cut score"
    assert "The total of 'essay1', 'essay2' runs from 2 to 10" in words(apply(app.run(), "5; 7,5"))
    for typed, reason in (("seven", "as numbers"), ("70", "runs from 2 to 10"), ("nan", "separates nobody")):
        assert reason in words(apply(app, typed))
        assert space.settings.cut_scores == (5, 7.5)
    app = open_page("reliability", app)
    assert "The reported total has a reliability of 0." in words(app)
    assert list(app.dataframe[-1].value["cut"]) == [5, 7.5]


def test_fairness_names_the_biased_rater_under_an_alias(open_page):
    effects = {(f"trait{n}", "R3"): standard_effect("subgroup_bias", 5, 1.5) for n in (1, 2)}
    design = realistic(1200, 8, 2, subgroup_share=0.5, subgroup_gap=-0.5, effects=effects)
    app = open_page("fairness", simulate(design).ratings, hidden=True)
    assert "1 of the 8 raters who can be checked probably marks a group" in words(app)
    assert [len(name) for name in app.dataframe[0].value["rater"]] == [3]
    assert "each examinee's group" in words(open_page("fairness", "training_room"))
