"""Scores for emotion-cause triplets and their spans, as percentages."""

from m3hg.metrics.evaluation import (
    SCORE_NAMES,
    compare,
    emotion_scores,
    evaluate,
    six_avg_by_threshold,
    triplet_scores,
)
from m3hg.metrics.predictions import prediction_files, read_predictions
from m3hg.metrics.spans import whole_turn_span
from m3hg.metrics.systems import compare_systems

__all__ = [
    "SCORE_NAMES",
    "compare",
    "compare_systems",
    "emotion_scores",
    "evaluate",
    "prediction_files",
    "read_predictions",
    "six_avg_by_threshold",
    "triplet_scores",
    "whole_turn_span",
]
