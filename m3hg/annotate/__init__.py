"""The annotation tool: from raw clips to a training corpus (the paper's section 3 and appendix B).

`creation` makes a project folder and `project` opens it. `server` shows each person their `desk`.
`voting` turns their labels into decisions, which `export` writes and `agreement` measures.
"""
