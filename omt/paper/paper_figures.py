"""What Villatoro-Tello et al. (2022) report on GermEval 2020. None of these figures is ours."""

from omt.paper.catalogue import TABLE_8

# F1 in Table 8 (5-fold), Table 9 (dev) and Table 10 (test), in the order of TABLE_8.
_F1 = (
    (0.701, 0.698, 0.698),
    (0.691, 0.688, 0.686),
    (0.695, 0.692, 0.688),
    (0.589, 0.589, None),
    (0.610, 0.616, None),
    (0.693, 0.673, 0.671),
    (0.687, 0.675, None),
    (0.556, 0.554, None),
    (0.628, 0.629, 0.628),
    (0.630, 0.634, 0.634),
    (0.634, 0.630, None),
    (0.614, 0.474, None),
    (0.558, 0.540, None),
    (0.563, 0.571, None),
    (0.674, 0.633, None),
    (0.656, 0.624, None),
    (0.646, 0.639, 0.644),
)
PAPER_F1 = {
    (system.name, protocol): figure
    for system, figures in zip(TABLE_8, _F1, strict=True)
    for protocol, figure in zip(("5-fold", "dev", "test"), figures, strict=True)
}
