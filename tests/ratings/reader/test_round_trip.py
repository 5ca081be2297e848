"""Random ratings, written in every layout and format, come back as they were. Mangled files never crash the reader."""

import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hrm_engine.errors import InputError
from hrm_engine.ratings import Upload, build_ratings, read_ratings, read_tidy, receipt

KEY = ["examinee", "item", "rater", "score"]
RATERS = ["007", "7", "NA", "Zoë", "O'Neil, Pat", "=1+1", "Bo Li", "10010.0"]
TRAITS = ["style", "content", "Conventions"]


def random_ratings(seed, items):
    """Two reads of each examinee on each of `items` traits, which have scales of their own."""
    rng = np.random.default_rng(seed)
    examinees = int(rng.integers(30, 60))
    quality = rng.permutation(np.linspace(0, 1, examinees))
    pairs = np.array([rng.choice(RATERS, 2, replace=False) for _ in range(examinees)])
    parts = []
    for item in TRAITS[:items] if items > 1 else ["overall"]:
        low, steps, step = rng.integers(0, 2), rng.integers(2, 6), rng.choice([1, 1, 0.5])
        for slot in (0, 1):
            level = np.clip(np.round(quality * steps + rng.normal(0, 0.5, examinees)), 0, steps)
            ids = [f"{number:04d}" for number in range(examinees)]
            part = {"examinee": ids, "item": item, "rater": pairs[:, slot], "score": low + step * level}
            parts.append(pd.DataFrame(part).assign(slot=slot + 1))
    return pd.concat(parts, ignore_index=True)


def wide(ratings, index, name):
    named = ratings.assign(column=[name.format(**row) for row in ratings.to_dict("records")])
    return named.pivot(index=index, columns="column", values="score").reset_index()


def slots(ratings, name):
    raters = ratings.drop_duplicates(["examinee", "slot"]).pivot(index="examinee", columns="slot", values="rater")
    return wide(ratings, "examinee", name).join(raters.add_prefix("rater"), on="examinee")


def split_key(ratings):
    return ratings[KEY].assign(site=ratings["examinee"].str[:3], examinee=ratings["examinee"].str[3:])


# By name: the number of items, the writer, the options that are needed, and what the ratings become.
LAYOUTS = {
    "rows": (3, lambda r: r[KEY], {}, None),
    "rows without item": (1, lambda r: r[["examinee", "rater", "score"]], {}, None),
    "traits": (3, lambda r: wide(r, ["examinee", "rater"], "{item}"), {}, None),
    "raters": (
        1,
        lambda r: wide(r, "examinee", "Rater {rater}"),
        {},
        lambda r: r.assign(rater="Rater " + r["rater"]),
    ),
    "raters by item": (2, lambda r: wide(r, ["examinee", "item"], "{rater}"), {}, None),
    "slots": (1, lambda r: slots(r, "score{slot}"), {}, None),
    "slots per trait": (3, lambda r: slots(r, "{item}_score{slot}"), {}, None),
    "short slots per trait": (2, lambda r: slots(r, "{item}{slot}"), {}, None),
    "slots without ids": (
        2,
        lambda r: wide(r, "examinee", "{item} score {slot}"),
        {},
        lambda r: r.assign(rater="slot " + r["slot"].astype(str)),
    ),
    "rater and trait": (2, lambda r: wide(r, "examinee", "{rater} / {item}"), {"layout": "rater-trait"}, None),
    "examinees": (1, lambda r: wide(r, "rater", "{examinee}"), {"layout": "examinees"}, None),
    "key of two columns": (
        2,
        split_key,
        {"columns": {"site": "examinee", "examinee": "examinee"}},
        lambda r: r.assign(examinee=r["examinee"].str[:3] + "_" + r["examinee"].str[3:]),
    ),
}


def written(frame, kind):
    buffer = io.BytesIO()
    if kind == "xlsx":
        options = {"options": {"strings_to_formulas": False}}
        frame.to_excel(buffer, index=False, startrow=2, engine="xlsxwriter", engine_kwargs=options)
    elif kind == "parquet":
        frame.to_parquet(buffer)
    elif kind == "jsonl":
        frame.to_json(buffer, orient="records", lines=True)
    elif kind == "tsv":
        frame.to_csv(buffer, index=False, sep="\t", encoding="utf-16", lineterminator="\r\n")
    elif kind == "txt":
        frame.to_csv(buffer, index=False, sep=";", decimal=",", encoding="cp1252", lineterminator="\r")
    else:
        frame.to_csv(buffer, index=False)
    return Upload(f"ratings.{kind}", buffer.getvalue())


FORMATS = st.sampled_from(["csv", "tsv", "txt", "xlsx", "parquet", "jsonl"])
SEEDS = st.integers(0, 2**32)


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=3)
@given(seed=SEEDS, kind=FORMATS)
@pytest.mark.slow
def test_ratings_come_back_from_every_layout(rows, layout, seed, kind):
    items, write, options, expected = LAYOUTS[layout]
    ratings = random_ratings(seed, items)
    frame = write(ratings).sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=seed % 1000)
    found = read_ratings(written(frame, kind), **options)
    assert rows(found) == set((expected(ratings) if expected else ratings)[KEY].itertuples(index=False, name=None))
    assert found.excluded.empty
    assert found.anonymous == (layout == "slots without ids")


@settings(max_examples=3)
@given(seed=SEEDS, files=st.integers(2, 5))
@pytest.mark.slow
def test_parts_and_stored_parts_equal_the_whole(seed, files):
    ratings = random_ratings(seed, 2)[KEY]
    whole = read_ratings(ratings)
    shuffled = ratings.sample(frac=1, random_state=1)
    parts = [written(shuffled.iloc[at::files], "csv")._replace(name=f"{at}.csv") for at in range(files)]
    stored = pd.concat([read_tidy(part).table.astype(str) for part in parts]).astype({"row": int})
    for found in (read_ratings(parts), build_ratings(stored)):
        pd.testing.assert_frame_equal(*(r.table.drop(columns=["source", "row"]) for r in (found, whole)))
        assert found.scales == whole.scales


NAMES = {
    "examinee": ["examinee", "Student ID", "essay", "id", "participant", "Name", "Prüfling", "unit", "zzq"],
    "rater": ["rater", "Judge", "worker_id", "teacher", "Email", "Korrektor", "qqv"],
    "item": ["item", "Criterion", "task", "Aufgabe"],
    "score": ["score", "Rating", "label", "Punkte", "Answer.x"],
    "rater1": ["rater1", "Reader 1", "first_marker"],
    "score2": ["score2", "Mark 2", "second score"],
}
PADS = {
    "line": lambda frame, rng: np.arange(len(frame)) + 1,
    "source": lambda frame, rng: "spring",
    "Bemerkung": lambda frame, rng: np.where(rng.random(len(frame)) < 0.2, [f"note {at}" for at in frame.index], ""),
    "ms": lambda frame, rng: rng.integers(2_000, 90_000, len(frame)),
    "p": lambda frame, rng: rng.random(len(frame)).round(3),
    "Zeit": lambda frame, rng: [f"2026-03-02 10:{at % 60:02}" for at in frame.index],
    "device": lambda frame, rng: rng.choice(["phone", "laptop", "tablet"], len(frame)),
    "clicks": lambda frame, rng: rng.integers(0, 60, len(frame)),
    "guid": lambda frame, rng: [f"x{at:x}" for at in rng.permutation(10_000)[: len(frame)]],
}


def disguised(frame, rng):
    """The same table under other names, with columns that are no part of the ratings, in another order."""
    pads = {name: PADS[name](frame, rng) for name in rng.choice(list(PADS), rng.integers(0, 3), replace=False)}
    frame = frame.assign(**pads).rename(columns={name: rng.choice(others) for name, others in NAMES.items()})
    return frame.iloc[rng.permutation(len(frame)), rng.permutation(frame.shape[1])]


def whatever_the_items_are_called(table):
    return sorted(sorted(own[["examinee", "rater", "score"]].to_numpy().tolist()) for _, own in table.groupby("item"))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("layout", [layout for layout in LAYOUTS if layout != "key of two columns"])
def test_disguised_ratings_are_read_rightly_or_offered_and_never_misread(answers, layout, seed):
    items, write, _, expected = LAYOUTS[layout]
    rng = np.random.default_rng([seed, *layout.encode()])
    ratings = random_ratings(rng.integers(2**32), items)
    right = whatever_the_items_are_called(expected(ratings) if expected else ratings)
    # A file that loads with no question yields one reading, so a silent misreading fails too.
    assert right in (whatever_the_items_are_called(found.table) for found in answers(disguised(write(ratings), rng)))


SCRAPS = [b'"', b",", b"\n", b";", b"\x00", b"\xff", b"", b"1e99", b"-", b"rater", b"9" * 30, b"inf", b"\r", b"{", b"."]


@pytest.mark.slow
@settings(max_examples=60)
@given(
    seed=SEEDS,
    layout=st.sampled_from(list(LAYOUTS)),
    kind=FORMATS,
    edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), st.sampled_from(SCRAPS)), min_size=1, max_size=4),
    kept=st.floats(0, 3),
)
def test_a_mangled_file_gives_a_result_or_our_own_error(seed, layout, kind, edits, kept):
    items, write, options, _ = LAYOUTS[layout]
    name, content = written(write(random_ratings(seed, items)), kind)
    for place, length, scrap in edits:
        at = int(place**3 * len(content))
        content = content[:at] + scrap + content[at + length :]
    with suppress(InputError):
        ratings = read_ratings(Upload(name, content[: int(kept * len(content))]), **options)
        assert receipt(ratings).read == len(ratings) + len(ratings.excluded)
        points = ratings.table["item"].map(lambda item: len(ratings.scales[item])).astype(int)
        assert ratings.table["level"].between(0, points - 1).all()
