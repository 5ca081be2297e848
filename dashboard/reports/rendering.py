"""The templates, in which everything is escaped, and how numbers are written there."""

from datetime import date
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

import hrm_engine
from dashboard.charts import theme
from dashboard.reports import briefing
from dashboard.text import counted
from hrm_engine.monitoring.advice import EFFECT_NAMES
from hrm_engine.monitoring.profile import VERDICTS


def written(value: Any, form: str = "") -> str:
    """A cell as text. `form` is a format specification; a missing value is a dash."""
    if pd.isna(value):
        return "–"
    return format(value, form).replace("-", "−") if form else str(value)


_TEMPLATES = Environment(
    loader=PackageLoader("dashboard.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {"written": written, "counted": counted}
_TEMPLATES.globals |= {"briefing": briefing, "theme": theme, "EFFECT_NAMES": EFFECT_NAMES, "VERDICTS": VERDICTS}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values, version=hrm_engine.__version__, date=date.today())
