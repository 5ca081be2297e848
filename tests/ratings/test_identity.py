"""Ids, repeats, kinds of read, times and several files."""

import pandas as pd
import pytest

from hrm_engine.errors import InputError
from hrm_engine.ratings import Ambiguity, Upload, read_ratings, receipt
from hrm_engine.ratings.identity import near_spellings


def reasons(ratings):
    return dict(zip(ratings.excluded["row"], ratings.excluded["reason"], strict=True))


def test_ids_are_text(read):
    ratings = read("examinee,rater,score | 01,007,1 | 1,7,2 | NA,NA,3 | 1,10010.0,2 | 1,R10,2 | 1,R2,2")
    assert set(ratings.labels("rater")) == {"007", "7", "NA", "10010.0", "R2", "R10"}
    assert list(ratings.labels("examinee")) == ["1", "01", "NA"]
    assert list(ratings.labels("rater")[-2:]) == ["R2", "R10"]


def test_a_column_of_ids_saved_as_decimals_joins_the_same_ids_in_another_file():
    files = [b"examinee,rater,score\n10010.0,a,1\n10011.0,a,2", b"examinee,rater,score\n10010,b,1\n10011,b,2"]
    ratings = read_ratings([Upload("day.csv", content) for content in files])
    assert (list(ratings.labels("examinee")), len(ratings)) == (["10010", "10011"], 4)


def test_ids_that_a_spreadsheet_has_rounded_are_refused(read):
    with pytest.raises(InputError, match="rounded"):
        read("examinee,rater,score | 1.23457E+11,a,1 | 1.23457E+11,b,2")


def test_parts_of_a_key_never_run_together(read):
    ratings = read("a,b,rater,score | x_y,z,r,1 | x,y_z,r,2", columns={"a": "examinee", "b": "examinee"})
    assert len(ratings.labels("examinee")) == 2


def test_spellings_of_a_rater_are_offered_not_merged(read):
    text = "examinee,item,rater,score | 1,Essay,Ann Lee,1 | 2,essay, Ann Lee ,2 | 3,essay,ann  lee,3"
    assert list(read(text).labels("item")) == ["essay"]
    assert "'ann  lee' and 'Ann Lee'" in receipt(read(text)).doubts[0]
    assert list(read(text, merge={"ann  lee": "Ann Lee"}).labels("rater")) == ["Ann Lee"]


def test_a_rare_name_one_slip_from_a_common_one_is_pointed_out(read):
    counts = {"Johanna": 9, "Johnana": 1, "Rater A": 9, "Rater B": 1, "R12": 9, "R13": 1, "Joanna": 8}
    raters = [name for name, count in counts.items() for _ in range(count)]
    ratings = read(pd.DataFrame({"examinee": range(38), "rater": raters, "score": [1, 2] * 19}))
    assert near_spellings(ratings.table["rater"].array) == {"Johnana": "Johanna"}
    assert "'Johnana' and 'Johanna'" in receipt(ratings).doubts[0]


def test_a_later_file_s_slip_replaces_nothing(rows):
    def read_days(*scores):
        texts = [f"examinee,item,rater,score\n1,e,a,{score}\n2,e,a,3\n3,e,a,4" for score in scores]
        return read_ratings([Upload(f"{at}.csv", text.encode()) for at, text in enumerate(texts)])

    assert ("1", 5) in rows(read_days(5, 55, "x5"), "examinee", "score") & rows(read_days(55, 5), "examinee", "score")
    assert "not on the scale" in set(read_days(5, 55).excluded["reason"])


def test_a_stray_date_is_named(read, long):
    days = ["2062-03-04", *(f"2026-03-0{2 + at % 3}" for at in range(399))]
    assert "'2062-03-04'" in receipt(read(long.assign(date=days))).doubts[0]


def test_repeats_in_one_file(read, rows):
    ratings = read(
        "examinee,rater,score | 1,a,2 | 1,a,2.0 | 1,b,2 | 2,a,1 | 2,a,3 | 2,b,1 | 3,a,2 | 3,a, | ,a,1 | 4,,1"
    )
    assert rows(ratings, "row") == {(2,), (4,), (7,), (8,)}
    assert reasons(ratings) == {
        3: "identical repeat",
        5: "conflicting repeat",
        6: "conflicting repeat",
        9: "no score",
        10: "no examinee",
        11: "no rater",
    }


def test_where_only_the_time_differs_the_latest_enters_the_fit(read):
    ratings = read("examinee,rater,score,time | 1,a,3,10 | 1,a,1,9 | 1,b,2,9")
    assert ratings.table["score"][ratings.independent].tolist() == [3, 2]
    assert len(ratings) == 3


def test_a_later_file_replaces_an_earlier_one(rows):
    header = "examinee,item,rater,score,time\n"
    monday = Upload("z.csv", f"{header}1,e,a,1,2026-03-02\n2,e,a,2,2026-03-02\n3,e,a,3,2026-03-02".encode())
    tuesday = Upload("a.csv", f"{header}1,e,a,4,2026-03-02 00:00\n2,e,a,2,2026-03-02\n3,e,a,B,2026-03-02".encode())
    ratings = read_ratings([monday, tuesday])
    assert rows(ratings, "examinee", "score", "source") == {("1", 4, "a.csv"), ("2", 2, "a.csv")}
    assert receipt(ratings).left_out.set_index("reason")["ratings"].to_dict() == {
        "identical repeat": 1,
        "replaced by a later file": 2,
        "condition code": 1,
    }


def test_files_that_may_be_items_or_raters_are_asked_about(long):
    def files(*frames):
        return [Upload(f"{name}.csv", f.to_csv(index=False).encode()) for name, f in zip("ab", frames, strict=True)]

    essays = files(long, long.assign(score=long["score"].to_numpy()[::-1]))
    with pytest.raises(Ambiguity, match="Is it the same work"):
        read_ratings(essays)
    assert list(read_ratings(essays, files="items").scales) == ["a", "b"]
    assert len(read_ratings(files(long.head(300), long))) == 400
    own = files(*(long.iloc[at::2].drop(columns="rater") for at in (0, 1)))
    with pytest.raises(Ambiguity, match="one rater's work"):
        read_ratings(own)
    assert list(read_ratings(own, files="raters").labels("rater")) == ["a", "b"]


def test_raters_left_out_are_listed(read, long):
    ratings = read(long, leave_out=["R1", "R99"])
    assert "R1" not in ratings.labels("rater")
    assert set(reasons(ratings).values()) == {"rater left out"}
    assert len(ratings.excluded) == (long["rater"] == "R1").sum()
    assert "'R99'" in receipt(ratings).doubts[0]


def test_kinds_of_read(read, rows):
    ratings = read(
        "examinee,rater,score,Read Type,true score | 1,a,2,1st read, | 1,b,4,SECOND, | 1,c,3,Resolution, | "
        "1,d,3,Back-read, | 1,z,3.5,final, | 1,a,1,validity,2 | 1,b,2,validity, | V2,a,2,validity, | V3,a,3,,4"
    )
    assert rows(ratings, "examinee", "read", "true_level") == {
        *(("1", kind, -1) for kind in ("first", "second", "third", "backread", "final")),
        ("1 (validity)", "validity", 1),
        ("V3", "validity", 3),
    }
    assert len(ratings.scales["overall"]) == 4
    assert set(ratings.table["rater"][~ratings.independent]) == {"d", "z"}
    assert reasons(ratings) == {9: "validity paper without one true score"}


def test_an_unknown_kind_of_read_is_asked_about(read, rows):
    text = "examinee,rater,score,read | 1,a,2,first | 1,b,3,RB"
    with pytest.raises(Ambiguity, match="'RB'"):
        read(text)
    assert rows(read(text, reads={"rb": "backread"}), "read") == {("first",), ("backread",)}


@pytest.mark.parametrize(
    "times",
    [
        ("2026-03-02T14:30:00", "2026-03-13 00:00"),
        ("2026-03-02T14:30:00+09:00", "2026-03-13T00:00:00+09"),
        ("2026-03-02T14:30:00-05:00", "2026-03-13T05:00:00Z"),
        ("2026/03/02 2:30:00 PM GMT+1", "2026/03/13 1:00:00 AM GMT+2"),
        ("Mon Mar 02 14:30:00 PST 2026", "Fri Mar 13 01:00:00 PDT 2026"),
        ("2026-03-02 14:30 Europe/London", "2026-03-13 01:00 Europe/Paris"),
        ("02-Mar-26 14:30", "13-Mar-26"),
        ("02MAR2026:14:30:00", "13MAR2026:00:00:00"),
        ("02/03/2026 14:30", "13/03/2026"),
        ("3/2/26 2:30 PM", "3/13/26 12:00 AM"),
        ("02.03.2026 14:30:00", "13.03.2026"),
        ("2026/03/02 14:30", "2026/03/13"),
        ("2 Mar 2026 14:30", '"March 13, 2026"'),
        ("46083.6041666667", "46094"),
        ("1772461800", "1773360000"),
    ],
)
def test_times(read, times):
    ratings = read("examinee,rater,score,time | 1,a,1,{} | 2,a,2,{} | 3,a,2,".format(*times))
    assert ratings.table["time"].tolist() == [pd.Timestamp("2026-03-02 14:30"), pd.Timestamp("2026-03-13"), pd.NaT]


def test_other_forms_of_time(read):
    assert read("examinee,rater,score,day | 1,a,1,Day 2 | 2,a,2,Day 10").table["time"].tolist() == [2, 10]
    split = read("examinee,rater,score,time,date | 1,a,1,14:30,2026-03-02 | 2,a,2,9:05,2026-03-03")
    assert split.table["time"].tolist() == [pd.Timestamp("2026-03-02 14:30"), pd.Timestamp("2026-03-03 09:05")]
    text = "examinee,rater,score,date | 1,a,1,01/02/2026 | 2,a,2,03/02/2026"
    with pytest.raises(Ambiguity, match="which comes first"):
        read(text)
    assert read(text, dates="day-first").table["time"].dt.month.tolist() == [2, 2]


def test_row_order_means_nothing(long):
    tables = [read_ratings(frame).table.drop(columns="row") for frame in (long, long.sample(frac=1, random_state=3))]
    pd.testing.assert_frame_equal(*tables)
