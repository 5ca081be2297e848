"""Facets specifications."""

import pytest

from hrm_engine.errors import InputError
from hrm_engine.ratings import Upload, read_ratings

HEAD = """; a trial
Title = Essays
Facets = 3 ; writers, readers and traits
Inter-rater = 1
Models = ?,?,#,R4
Labels=
1, Staff
1 = Ann
2 = Bob ; new
*
2, Students, A
1-2
*
3, Traits
1, Ideas, 0.5
2, Voice
*
"""
EXPECTED = {("1", "Ideas", "Ann", 1), ("1", "Voice", "Ann", 2), ("2", "Ideas", "Bob", 4), ("1", "Voice", "Bob", 3)}


@pytest.mark.parametrize(
    "data",
    [
        "Data=\n1,1,1,1\n1,1,2,2\n2,2,1,4\n2,1,2,3 ; late\n",
        "Data =\n1\t1\t1-2\t1\t2\n\n2\t2\t1_2\t4\t.\n2\t1\t1-2a\t\t3\n",
        "Dvalues = 3, 1-2\nMissing = 9\nData=\n1 1 1 2\n2 2 4 9\n2 1 9 3\n",
    ],
)
def test_each_way_to_write_the_data(read, rows, data):
    assert rows(read((HEAD + data).replace("\n", "\r\n").encode(), "trial.txt")) == EXPECTED


def test_data_in_a_file_of_its_own(rows):
    specification = Upload("trial.txt", f"{HEAD}Data = C:\\work\\Trial.dat".encode())
    with pytest.raises(InputError, match=r"Give its data, 'Trial\.dat'"):
        read_ratings(specification)
    assert rows(read_ratings([Upload("trial.dat", b"1,1,1-2,1,2\n2,2,1,4\n2,1,2,3"), specification])) == EXPECTED


@pytest.mark.parametrize(("data", "cause"), [("Data=\n1,1,1,1,2", "Line 19"), ("Entered=2,1,3\nData=\n", "Entered")])
def test_what_cannot_be_followed_is_refused(read, data, cause):
    with pytest.raises(InputError, match=cause):
        read((HEAD + data).encode(), "trial.txt")
