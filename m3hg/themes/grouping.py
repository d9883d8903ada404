"""Clustering unit vectors into a readable number of groups. No step is random."""

import numpy as np

NO_GROUP = -1
MOST_GROUPS = 40
# The mean cosine between two groups at which they merge. `python -m benchmarks.themes` chose it.
SIMILARITY = 0.4
MOST_LINKED = 4000  # linkage needs memory for every pair


def group(vectors: np.ndarray, weights: np.ndarray, similarity: float = SIMILARITY) -> np.ndarray:
    """Each vector's group, or NO_GROUP. `weights` says how often each occurs.

    Average linkage needs no count of groups. It sees the first `MOST_LINKED` vectors, and the rest
    join its heaviest groups by the same rule.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    linked = vectors[:MOST_LINKED]
    if len(linked) == 1:
        return np.zeros(1, int)
    tree = linkage(linked, "average", "cosine")
    labels = fcluster(tree, 1 - similarity, "distance")
    sizes = np.bincount(labels, weights[:MOST_LINKED])
    kept = [label for label in np.argsort(-sizes, kind="stable")[:MOST_GROUPS] if sizes[label]]
    means = np.stack([linked[labels == label].mean(axis=0) for label in kept])
    cosines = vectors @ means.T  # the mean cosine to each group's members
    groups = np.where(cosines.max(axis=1) >= similarity, cosines.argmax(axis=1), NO_GROUP)
    for number, label in enumerate(kept):
        groups[np.flatnonzero(labels == label)] = number
    return groups
