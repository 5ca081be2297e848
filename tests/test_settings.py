"""A stage takes its own settings, and refuses a change to an earlier stage's."""

import pandas as pd
import pytest

from dashboard.paths import SAMPLES
from hrm_engine import InputError, Settings, fit, fit_facets, monitor, read_ratings
from hrm_engine.monitoring.verdicts import compare_verdicts


@pytest.fixture(scope="module")
def keyed():
    table = pd.read_csv(SAMPLES / "training_room.csv")[["examinee", "item", "rater", "score"]]
    right = table.groupby("examinee")["score"].mean().gt(table["score"].mean()).astype(int).reset_index()
    return read_ratings(pd.concat([table, right.assign(item="mc", rater="key")]), multiple_choice=["mc"])


def test_settings_given_to_fit_keep_how_the_file_was_read(keyed):
    review = monitor(fit(keyed, Settings(prior="paper")), Settings(flag_probability=0.9))
    settings = review.settings
    assert (settings.multiple_choice, settings.prior, settings.flag_probability) == (("mc",), "paper", 0.9)
    assert "key" not in set(review.raters["rater"])


@pytest.mark.parametrize("stage", [fit, fit_facets])
@pytest.mark.parametrize("change", [{"scale": (1, 9)}, {"multiple_choice": ()}, {"settings": Settings(codes=("0",))}])
def test_a_fit_refuses_another_way_to_read_the_file(keyed, stage, change):
    with pytest.raises(InputError, match=r"Give it to read_ratings\(\)"):
        stage(keyed, **change)


def test_monitor_refuses_another_model(room):
    with pytest.raises(InputError, match=r"'item_model' cannot change .* Give it to fit\(\)"):
        monitor(room.fit, item_model="grm")
    assert monitor(room.fit, item_model="gpcm").settings == room.settings


def test_a_cut_off_given_to_monitor_reaches_the_verdicts(room):
    lax = monitor(room.fit, smd_cutoff=5)
    assert lax.settings is lax.fit.settings is lax.fit.ratings.settings
    assert compare_verdicts(lax).equals(compare_verdicts(monitor(fit(room.fit.ratings, smd_cutoff=5))))
    assert not compare_verdicts(lax).equals(compare_verdicts(room))
