"""The many-facet Rasch model, as reviewers expect to see it."""

from dataclasses import replace

import hrm_engine
from dashboard import session, widgets
from dashboard.parts import agreement_pages
from dashboard.parts.exhibits import show
from dashboard.reports import facets as exhibits

widgets.heading(
    "Facets", "The many-facet Rasch model of the same ratings, for readers who expect it. It raises no flag."
)
agreement_pages.require_rater_ids(session.require_ratings())
fit = session.require_review().fit
unnamed = session.finished("fit")  # the long work shows no name, and so need not be redone when names are hidden
fitted = session.background("Fitting the facets model", hrm_engine.fit_facets, unnamed.ratings)
facets = session.cached(replace, fitted, ratings=fit.ratings)

show(exhibits.severity_exhibit(facets))
if groups := exhibits.groups(facets):
    show(exhibits.separation_exhibit(facets))
    group = widgets.pick("Group", map(str, groups), key="facets_group") if len(groups) > 1 else groups[0]
    show(session.cached(exhibits.wright_exhibit, facets, int(group)), raters=True)
if contrast := session.cached(exhibits.contrast_exhibit, unnamed, fitted):
    show(contrast)
