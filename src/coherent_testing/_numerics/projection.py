"""The distance from the origin to a polyhedron: a normal model's best fit, or a distance loss."""

from decimal import Decimal, getcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize

from . import Array

Decimals = NDArray[Any]


def squared_distances(rows: Array, values: Array, equations: int) -> Array:
    """The least |z|^2 with rows @ z + v = 0 in the first rows, and <= 0 in the rest.

    Each row of `values` is one v, and gets its own answer.
    """
    if len(rows) == 1:
        excess = values[:, 0] if equations else values[:, 0].clip(0)
        return np.asarray((excess / linalg.norm(rows[0], check_finite=False)) ** 2)
    # Step straight to the flat on which the equations hold, and then along it to the walls.
    basis, triangle = np.linalg.qr(rows[:equations].T)
    steps = np.linalg.solve(triangle.T, -values[:, :equations].T).T
    across = rows[equations:] @ basis
    walls, excess = rows[equations:] - across @ basis.T, values[:, equations:] + steps @ across.T
    found: Array = (steps**2).sum(axis=1)
    if (outside := (excess > 0).any(axis=1)).any():
        lengths = np.linalg.norm(walls, axis=1)
        found[outside] += _to_walls(walls / lengths[:, None], excess[outside] / lengths) ** 2
    return found


def _to_walls(normals: Array, excess: Array) -> Array:
    """For each row of `excess`, the length of the shortest step with normals @ step + excess <= 0.

    The first guess is that each wall pushes a point back by its own excess, which is right for a
    box. After that, the walls that one point ends up touching are tried on all that are left.
    """
    found, waiting = np.empty(len(excess)), np.arange(len(excess))
    touching, pushes = excess > 0, excess.clip(0)
    steps, guessing = -pushes @ normals, True
    while True:
        lengths = np.linalg.norm(steps, axis=1)
        after = steps @ normals.T + excess
        slack = (1e-13 if guessing else 1e-8) * lengths[:, None]
        # A step is the shortest if it ends inside, and every wall that it touches pushes it in.
        solved = ((after <= slack) & ((after >= -slack) | ~touching)).all(axis=1)
        solved &= (pushes >= -slack).all(axis=1)
        found[waiting[solved]], waiting, excess = lengths[solved], waiting[~solved], excess[~solved]
        if not waiting.size:
            return found
        if not (guessing or solved[0]):
            raise ArithmeticError("The search for the nearest point of the hypothesis failed.")
        # By Lawson and Hanson, the walls touched are those with weight in this least-squares fit.
        system = np.vstack([normals.T, excess[0] / excess[0].max()])
        weights, _ = optimize.nnls(system / np.abs(system).max(axis=0), np.eye(len(system))[-1])
        touching, guessing = weights > 0, False
        inverse = np.linalg.pinv(normals[touching])
        steps = -excess[:, touching] @ inverse.T
        pushes = -steps @ inverse


def long_squared_distance(rows: Decimals, values: Decimals, equations: int) -> float:
    """One of `squared_distances`, by Goldfarb and Idnani's method, in the current precision.

    A point starts at the origin. Each equation pushes it in turn, and then the wall that it is
    furthest past, until it is past none.
    """
    noise = Decimal(10) ** -(getcontext().prec // 2)
    lengths = np.array([(row @ row).sqrt() for row in rows])
    rows, values = rows / lengths[:, None], values / lengths
    touching: list[int] = []
    inverse = rows[:0]  # of the rows touched: inverse @ rows[touching].T is the identity
    while True:
        point, wall = -values[touching] @ inverse, len(touching)
        if wall >= equations:
            excess = rows @ point + values
            wall = int(excess.argmax())
            if excess[wall] <= noise * np.abs(point).max():
                return float(point @ point)
        # Pushing with this wall relieves the others. Let go of any whose force reaches zero first.
        while True:
            forces, relief = inverse @ (values[touching] @ inverse), inverse @ rows[wall]
            way = rows[wall] - relief @ rows[touching]  # in which the point is free to move
            gap, freedom = values[wall] - relief @ values[touching], way @ way
            relieved = [k for k in range(equations, len(touching)) if relief[k] > noise]
            force, k = min(((forces[k] / relief[k], k) for k in relieved), default=(0, None))
            if k is None or freedom > noise and gap / freedom <= force:
                break
            del touching[k]
            released, inverse = inverse[k], np.delete(inverse, k, axis=0)
            inverse -= np.outer(inverse @ released, released / (released @ released))
        inverse = np.vstack([inverse - np.outer(relief, way / freedom), way / freedom])
        touching.append(wall)
