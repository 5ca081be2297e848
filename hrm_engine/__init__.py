"""Rater monitoring with the HRM-SDT: numbers only, no pages and no printing."""

from hrm_engine.classical.statistics import Agreement, agreement
from hrm_engine.classical.tables import item_agreement, rater_agreement
from hrm_engine.errors import InputError
from hrm_engine.model.fitting import Fit, fit
from hrm_engine.monitoring.review import Review, monitor
from hrm_engine.psychometrics.checks import Checks, check
from hrm_engine.psychometrics.comparison import Comparison, compare
from hrm_engine.psychometrics.facets import Facets, fit_facets
from hrm_engine.psychometrics.item_tables import item_curves, table1
from hrm_engine.psychometrics.outlook import second_read_outlook
from hrm_engine.psychometrics.planning import plan_reads
from hrm_engine.psychometrics.theta_errors import theta_errors
from hrm_engine.quality.reliability import reliability
from hrm_engine.ratings import read_ratings
from hrm_engine.ratings.record import Ratings
from hrm_engine.settings import Settings
from hrm_engine.training.qualifying import qualification

__version__ = "0.2.0"
__all__ = [
    "Agreement",
    "Checks",
    "Comparison",
    "Facets",
    "Fit",
    "InputError",
    "Ratings",
    "Review",
    "Settings",
    "agreement",
    "check",
    "compare",
    "fit",
    "fit_facets",
    "item_agreement",
    "item_curves",
    "monitor",
    "plan_reads",
    "qualification",
    "rater_agreement",
    "read_ratings",
    "reliability",
    "second_read_outlook",
    "table1",
    "theta_errors",
]
