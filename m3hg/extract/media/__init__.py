"""From clips to arrays and features. Nothing here imports torch at start-up.

`jobs` groups clips, `pool` hands the groups to `worker` processes, these `probe` and `decode`
them, and `features` feeds the results to the encoders.
"""
