"""The largest input that is read. Each limit is above real use; past one comes a refusal, not a stall."""

from hrm_engine.errors import InputError
from hrm_engine.wording import quoted

BYTES = 2_000_000_000  # one file as given
UNPACKED_BYTES = 1_000_000_000  # a workbook or a Parquet file, unpacked
SHEETS = 200
COLUMNS = 5_000
ROWS = 30_000_000
UNEVEN_ROWS = 2_000_000  # rows of a text file that have more or fewer cells than most
CELLS = 300_000_000  # rows times columns
SHEET_CELLS = 20_000_000  # the cells of a worksheet or of JSON cost far more memory than those of CSV
DAYS = 10_000  # dates that are not written as in ISO 8601
RATINGS = 30_000_000
RATERS = 20_000
ITEMS = 1_000
SCALE_POINTS = 31  # the most that the model sees; longer scales are cut into bands
MARKS = 1_001  # points on a scale as given


def check(found: int, limit: int, what: str, fix: str) -> None:
    if found > limit:
        raise InputError(f"Too many {what}: {found:,}, and the limit is {limit:,}. {fix}")


def check_size(rows: int, columns: int, name: str) -> None:
    where = f"in {quoted([name])}"
    check(columns, COLUMNS, f"columns {where}", "Export it with one rating per row.")
    check(rows, ROWS, f"rows {where}", "Split it by item or by period.")
    check(rows * columns, CELLS, f"cells {where}", "Export it with one rating per row and no other columns.")


def check_unpacked(size: int, name: str) -> None:
    check(size, UNPACKED_BYTES, f"bytes in {quoted([name])} once unpacked", "Save the ratings alone as CSV.")
