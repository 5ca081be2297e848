from dataclasses import replace

import pytest

from hrm_engine import InputError
from hrm_engine.ratings import build_ratings
from hrm_engine.ratings.scales import parse_scale
from hrm_engine.training.grid import Grid, names_text, next_grid, parse_names
from hrm_engine.training.qualifying import qualification
from hrm_engine.training.room import training_room

EMPTY = Grid("1", ("A1", "A2", "A3", "A4"), ("overall",))


def typed(*rows, grid=EMPTY):
    table = grid.table(len(rows))
    for at, row in enumerate(rows):
        cells = row.split(",")
        table.iloc[at, : len(cells)] = cells
    return grid.typed(table)


def test_a_grid_is_stored_whole_and_read_as_ratings():
    grid = typed("true score,1,2,3,4", " Zoë  B ,1,2,3", "007,1,B", "Absent")
    assert Grid.from_tidy("1", grid.tidy().table) == grid
    found = qualification(build_ratings(grid.tidy().table), qualifying_target=0.75)
    assert found[["rater", "papers", "scored", "matched", "outcome"]].to_numpy().tolist() == [
        ["007", 4, 2, 1, "unfinished"],
        ["Absent", 4, 0, 0, "unfinished"],
        ["Zoë B", 4, 3, 3, "qualified"],
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["Ann,1,2,3,4,5"], "more scores in a row than papers"),
        ([",1,2,3,4"], "no name"),
        (["Ann,1", "ann,2"], "'Ann' has two rows"),
        (["Ann,1,2,33,4"], "'Ann' has '33' for paper 'A3'"),
        (["Trainee,Paper 1,Paper 2"], "'Trainee' has 'Paper 1'"),
    ],
)
def test_slips_of_the_finger_are_refused_by_name(rows, message):
    with pytest.raises(InputError, match=message):
        typed("Key,1,2,3,4", *rows).check({})


def test_a_known_trainee_is_the_same_person_in_any_case():
    assert EMPTY.typed(typed("Key,1", "ann lee,2").table(), ["Ann Lee"]).trainees == ("Ann Lee",)


def test_a_stated_scale_decides_what_is_a_score():
    typed("Key,low,High", "Ann,low,B").check({"overall": parse_scale("low < high")})
    with pytest.raises(InputError, match="runs from 1 to 4"):
        typed("Key,1,2,3,4", "Ann,1,2,3,5").check({"overall": parse_scale("1-4")})


def test_two_trainers_who_type_at_once_lose_nothing():
    before = typed("Key,1,2,3,4", "Ann,1,2,3,4", "Bo,1,1,1,1", "Typo,2,2,2,2")
    theirs = typed("Key,1,2,3,4", "Ann,1,2,3,3", "Bo,1,1,1,1", "Typo,2,2,2,2", "Cy,4,4")
    mine = typed("Key,1,2,3,3", "Ann,1,2,3,4", "Bo,1,1,1", "Di,2,2,2,2")
    both = mine.merged(before, theirs)
    assert both == typed("Key,1,2,3,3", "Ann,1,2,3,3", "Bo,1,1,1", "Cy,4,4", "Di,2,2,2,2")
    assert mine.merged(before, both) == both


def test_scores_stay_with_their_papers_when_the_layout_changes():
    grid = typed("Key,1,2,3,4", "Ann,4,3,2,1")
    wider = replace(grid, papers=("A2", "new", "A3", "A4"), items=("x", "y"))
    assert ",".join(wider.carried_from(grid, grid.table()).iloc[1]) == "Ann,3,,4,,2,,1,,"


def test_the_next_attempt_has_new_papers_and_the_same_shape():
    room = training_room(build_ratings(typed("Key,1,2,3,4", "Ann,4,3,2,1").tidy().table))
    grid = next_grid(room, ("other",), ["Ann"])
    assert (grid.attempt, names_text(grid.papers), grid.items) == ("2", "B1-B4", ("overall",))
    assert parse_names("Set 08-Set 10, x-1", "papers") == ("Set 08", "Set 09", "Set 10", "x-1")
    with pytest.raises(InputError, match="once"):
        parse_names("1-3, 2", "papers")
