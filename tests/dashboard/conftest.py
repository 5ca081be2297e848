import pytest
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest

from dashboard.paths import SAMPLES, page_path
from dashboard.runtime import waiting
from dashboard.runtime.sources import from_files
from dashboard.runtime.workspace import Workspace
from hrm_engine.ratings import Upload
from hrm_engine.settings import Settings


@pytest.fixture(autouse=True)
def private_data_folder(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))


@pytest.fixture
def open_page(monkeypatch):
    """open_page(name, ratings, hidden=False, query=None, **settings) runs a page inside the frame.

    `ratings` is a sample's name, a path, a DataFrame or None. Jobs are waited for. To go on to another page of the
    same session, pass the AppTest that came back as `ratings`.
    """
    monkeypatch.setattr(waiting, "PATIENCE", 120)
    # Each AppTest would search all installed packages for components, and the pages use none.
    monkeypatch.setattr(BidiComponentManager, "discover_and_register_components", lambda *_, **__: None)

    def start(ratings, hidden, settings):
        if isinstance(ratings, str):
            ratings = SAMPLES / f"{ratings}.csv"
        space = Workspace()
        if hasattr(ratings, "to_csv"):
            space.source = from_files([Upload("ratings.csv", ratings.to_csv(index=False).encode())])
        elif ratings is not None:
            space.source = from_files([ratings])
        space.settings = Settings().replace(**settings)
        app = AppTest.from_string("from dashboard.app import main\nmain()", default_timeout=120)
        app.session_state["workspace"] = space
        app.session_state["hide_names"] = hidden
        return app.run()

    def run(name, ratings="training_room", *, hidden=False, query=None, **settings):
        app = ratings if isinstance(ratings, AppTest) else start(ratings, hidden, settings)
        app.switch_page(str(page_path(name)))
        app.query_params.update(query or {})
        app.run()
        assert not app.exception, "\n".join([app.exception[0].message, *app.exception[0].stack_trace])
        return app

    return run
