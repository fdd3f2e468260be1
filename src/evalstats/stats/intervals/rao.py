"""Rao's score limits for a mean, which allow for an outcome that no unit happened to have.

A value is tested by Pearson's chi-square, against the likeliest distribution that has that mean. That distribution
tilts each unit's weight to 1 / (1 + λu), where u is the unit's distance from the value, and may put the
rest of its mass on the unseen outcome. The statistic comes to λΣu. On 0 and 1 these are Wilson's limits, and on -1, 0
and 1 they are Tango's.
"""

from evalstats.base.arrays import Floats, Ints

_HALVINGS = 30


def reach_down(
    counts: Ints | Floats,
    influence: Floats,
    shares: Floats,
    unseen: float,
    size: float,
    z: float,
    at_least: float = 0.0,
) -> float:
    """How far below the estimate the lower limit is, unless that is less than a reach that is known already.

    `counts[i]` units each make up `shares[i]` of the sample, and move the estimate by `influence[i]`. The unseen unit
    would make up `size` of it, and move the estimate down by `unseen`.
    """

    def is_rejected(reach: float) -> bool:
        distances = influence + reach * shares
        tilts = reach + z * z * distances
        return bool(tilts.min() > 0 and counts @ (distances / tilts) > 0)

    # Any nearer, and the unseen outcome alone explains the gap.
    near = max(z * z * unseen / (1 + z * z * size), at_least)
    if not unseen or is_rejected(near * (1 + 1e-9)):
        return near
    far = 2 * near
    while not is_rejected(far):
        near, far = far, 2 * far
    for _ in range(_HALVINGS):
        middle = (near + far) / 2
        near, far = (near, middle) if is_rejected(middle) else (middle, far)
    return far
