"""A Facets specification with its data, as a table with a column for each facet and one for the score."""

import re
from collections import Counter

import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.ratings.reader import limits
from hrm_engine.ratings.reader.names import role_of
from hrm_engine.wording import quoted

NOTE = "Of the Facets specification, the labels and the data are read. Its models, anchors and recodings are not."
_RANGE = re.compile(r"(\d{1,6})[-_](\d{1,6})[a-z]?")


def _setting(text: str, name: str) -> str | None:
    found = re.search(rf"(?im)^[ \t]*(?:{name})[\w -]*=[ \t]*([^;\r\n]*)", text)
    return found[1].strip() if found else None


def is_specification(text: str) -> bool:
    start = text[:20_000]
    return bool(re.match(r"\d+$", _setting(start, "facet") or "")) and _setting(start, "model|label") is not None


def data_files(text: str) -> list[str]:
    """The names of the files that `Data =` points to."""
    return [re.split(r"[\\/]", name.strip(' "'))[-1] for name in (_setting(text, "data") or "").split("+") if name]


def specification_table(name: str, text: str, data: str | None) -> pd.DataFrame:
    """Its index is the line of each score. `data` is the text of the `data_files`, if there are any."""
    lines = [line.partition(";")[0].strip() for line in text.splitlines()]
    at = next((at for at, line in enumerate(lines) if re.match(r"(?i)data[\w -]*=", line)), len(lines))
    facets, count = _labels(lines[:at]), int(_setting(text, "facet") or 0)
    # "Dvalues = 3, 1-5" gives facet 3 once for all lines.
    given = re.fullmatch(r"(\d+) *, *(\d+|\d+[-_]\d+a?)", dvalues := _setting(text, "dvalue") or "")
    if _setting(text, "entered") or (_setting(text, "dvalue") is not None and not given) or not 0 < count < 50:
        raise InputError(
            f"{quoted([name])} is a Facets specification whose 'Entered' or 'Dvalues' ({dvalues}) cannot be followed. "
            "Have Facets write its residuals to a CSV file, and give that."
        )
    missing = {"", ".", *re.split(r"[ ,]+", _setting(text, "missing") or "")}
    if data is not None:
        lines, at = [line.partition(";")[0].strip() for line in data.splitlines()], -1
    rows = []
    for number, line in enumerate(lines[at + 1 :], at + 2):
        parts = [part.strip(' "') for part in re.split(r"[,\t]" if re.search(r"[,\t]", line) else r" +", line)]
        if given:
            parts.insert(int(given[1]) - 1, given[2])
        ranges = [(place, found) for place, part in enumerate(parts[:count]) if (found := _RANGE.fullmatch(part))]
        place, elements = (
            (ranges[0][0], range(int(ranges[0][1][1]), int(ranges[0][1][2]) + 1)) if ranges else (0, parts[:1])
        )
        if line.strip("*, \t") and (len(parts) <= count or len(ranges) > 1 or any(parts[count + len(elements) :])):
            raise InputError(f"Line {number} of the data of {quoted([name])} is not {count} elements and their scores.")
        scored = [pair for pair in zip(elements, parts[count:], strict=False) if pair[1] not in missing]
        rows += [(number, *parts[:place], str(each), *parts[place + 1 : count], score) for each, score in scored]
        limits.check(len(rows), limits.SHEET_CELLS // 4, f"ratings in {quoted([name])}", "Save them as CSV.")
    table = pd.DataFrame(rows, columns=range(count + 2)).set_index(0).rename_axis(None)
    titles = []
    for facet in range(1, count + 1):
        title, labels = facets.get(facet, (f"facet {facet}", {}))
        table[facet] = [labels.get(element.lstrip("0"), element) for element in table[facet]]
        singular = title.removesuffix("s") if role_of(title.removesuffix("s")) else title
        titles.append(
            "rater" if _setting(text, "inter-?rater") == str(facet) and role_of(singular) != "rater" else singular
        )
    return table.set_axis([*titles, "score"], axis=1)


def _labels(lines: list[str]) -> dict[int, tuple[str, dict[str, str]]]:
    """Each facet's name and its elements' labels. Elements that share a label keep their numbers too."""
    start = next((at for at, line in enumerate(lines) if re.fullmatch(r"(?i)labels? *=", line)), len(lines))
    facets: dict[int, tuple[str, dict[str, str]]] = {}
    for block in re.split(r"(?m)^\*$", "\n".join(lines[start + 1 :])):
        if entries := re.findall(r'(?m)^0*(\d+)[ \t]*[,=\t][ \t]*"?([^,"\t\n]*)', block):
            (number, title), *elements = [(number, label.strip()) for number, label in entries]
            uses = Counter(label for _, label in elements)
            labels = {each: label if uses[label] == 1 else f"{each} {label}" for each, label in elements if label}
            facets.setdefault(int(number), (title, labels))
    return facets
