"""The few-shot LLM baseline of the M³HG paper (appendix F), on an OpenAI-compatible endpoint.

As in the paper, each turn is one request: an instruction, five solved examples, then the
conversation and the turn to label. Replies go to a journal as they come, so a run resumes.
"""

from m3hg.llm.baseline import Result, Unparsable, predict

__all__ = ["Result", "Unparsable", "predict"]
