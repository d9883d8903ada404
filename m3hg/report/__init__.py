"""Predictions, scores and studies as files, pages and terminal tables."""

from m3hg.report.facts import facts_view
from m3hg.report.formats import FORMATS, render
from m3hg.report.page import notebook_html
from m3hg.report.scores import comparison_view, scores_view
from m3hg.report.study import study_table
from m3hg.report.tables import systems_table, systems_view, table_output

__all__ = [
    "FORMATS",
    "comparison_view",
    "facts_view",
    "notebook_html",
    "render",
    "scores_view",
    "study_table",
    "systems_table",
    "systems_view",
    "table_output",
]
