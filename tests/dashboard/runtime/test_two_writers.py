"""Two visitors who act on what they last saw, against a plain model: the list of actions that have not been undone."""

import random

import pandas as pd
import pytest

from dashboard.runtime.sources import project_source
from dashboard.runtime.workspace import Workspace
from hrm_engine import Settings
from hrm_engine.projects import Note, Project
from hrm_engine.ratings import read_tidy

RATERS = ["Ann", "Bob", "Cy"]
START = {"leave_out": set(), "merge": {}, "drift_size": Settings().drift_size, "scale": (1, 5)}


def export(rows):
    return read_tidy(pd.DataFrame(rows, columns=["examinee", "rater", "score"]).assign(time=1))


class Model:
    def __init__(self):
        self.imports, self.changes, self.notes = {}, [], []  # a change is (its import, setting, what was done, value)

    def settings(self):
        now = dict(START)
        for _, name, done, value in self.changes:
            now[name] = value if done == "set" else now[name] | value if done == "add" else now[name] - value
        return now

    def scores(self):
        settings, said = self.settings(), {}
        for rows in self.imports.values():
            usable = [row for row in rows if row[2] <= settings["scale"][1] and row[1] not in settings["leave_out"]]
            said |= {row[:2]: row[2] for row in usable}
        return said


def act(rng, space, model):
    project, seen = space.source.project, space.settings
    kind = rng.choice(["add", "add", "undo", "leave_out", "leave_out", "merge", "drift_size", "note"])
    if kind == "add":
        pairs = rng.sample([(essay, rater) for essay in "abc" for rater in RATERS], 4)
        rows = [(*pair, rng.choice([1, 2, 3, 4, 5, 55])) for pair in pairs]
        scale = rng.choice([None, None, (1, 4), (1, 5)])
        number = project.add(export(rows), Settings(scale=scale))
        assert project.add(export(rows), Settings(scale=scale)) is None  # a second click
        model.imports[number] = rows
        model.changes += [(number, "scale", "set", scale)] * bool(scale)
    elif kind == "undo" and len(model.imports) > 1:
        project.undo(number := rng.choice(list(model.imports)[1:]))
        del model.imports[number]
        model.changes = [change for change in model.changes if change[0] != number]
    elif kind == "leave_out":
        rater = rng.choice(RATERS)
        space.set_settings(seen.replace(leave_out=sorted(set(seen.leave_out) ^ {rater})))
        model.changes.append((None, kind, "remove" if rater in seen.leave_out else "add", {rater}))
    elif kind == "merge":
        spelling = {f"spelling {len(model.changes)}": rng.choice(RATERS)}
        space.set_settings(seen.replace(merge=seen.merge | spelling))
        model.changes.append((None, kind, "add", spelling))
    elif kind == "drift_size":
        size = rng.choice([one for one in (0.3, 0.4, 0.5) if one != seen.drift_size])
        space.set_settings(seen.replace(drift_size=size))
        model.changes.append((None, kind, "set", size))
    elif kind == "note":
        note = Note(rater=rng.choice(RATERS), action="Coached", text=rng.choice("xy"), author=project.author)
        project.add_note(note)
        model.notes += [entry for entry in [[note.rater, note.text, note.author]] if entry not in model.notes]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_nothing_differs_from_the_model(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("gc.collect", lambda: None)
    rng, model, project = random.Random(seed), Model(), Project(tmp_path / "team.raterscope")
    model.imports[1] = [("z", "Zoe", 1), ("z", "Yan", 2)]
    project.add(export(model.imports[1]), Settings(scale=(1, 5)))
    spaces = {author: Workspace() for author in ("A", "B")}
    for author, space in spaces.items():
        source = project_source(Project(project.path, author))
        space.open(source, source.settings)
    for _ in range(40):
        space = rng.choice(list(spaces.values()))
        act(rng, space, model)
        space.catch_up()
        settings, table = space.settings, space.source.read(space.settings).table
        assert settings == project.settings() and space.source.revision == project.state().revision
        chosen = {name: getattr(settings, name) for name in START}
        assert chosen | {"leave_out": set(settings.leave_out)} == model.settings()
        assert {(row.examinee, row.rater): row.score for row in table.itertuples()} == model.scores()
        assert len(table) == len(model.scores()) and project.imports()["id"].tolist() == list(model.imports)
        assert project.notes()[["rater", "text", "author"]].to_numpy().tolist() == model.notes
    assert [{event.author for event in space.news} - {""} for space in spaces.values()] == [{"B"}, {"A"}]
