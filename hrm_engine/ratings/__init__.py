"""From a file to `Ratings`, in two steps: `read_tidy` lays a file out as text, `build_ratings` checks and codes it."""

from hrm_engine.ratings.identity import IDENTITY
from hrm_engine.ratings.reader.ambiguity import Ambiguity
from hrm_engine.ratings.reader.assemble import TIDY_COLUMNS, build_ratings
from hrm_engine.ratings.reader.reading import Tidy, read_ratings, read_tidy
from hrm_engine.ratings.reader.scores import read_scores
from hrm_engine.ratings.reader.sources import Upload
from hrm_engine.ratings.reader.times import time_values
from hrm_engine.ratings.receipt import receipt
from hrm_engine.ratings.record import Ratings, Scale

__all__ = [
    "IDENTITY",
    "TIDY_COLUMNS",
    "Ambiguity",
    "Ratings",
    "Scale",
    "Tidy",
    "Upload",
    "build_ratings",
    "read_ratings",
    "read_scores",
    "read_tidy",
    "receipt",
    "time_values",
]
