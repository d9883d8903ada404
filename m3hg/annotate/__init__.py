"""The annotation tool: from raw clips to a training corpus (the paper's section 3 and appendix B).

`creation` makes a project folder and `project` opens it. `routes` shows each person their `desk`,
and the `lead` their team. `voting` turns labels into decisions, which `export` writes and
`agreement` measures. `flags` correct the transcript on the way.
"""
