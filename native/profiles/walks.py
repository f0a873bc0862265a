"""The exact long-run behaviour of a random walk on a location graph, by sparse linear solves.

A graph is in compressed sparse row form: node i's edges are `starts[i]:starts[i + 1]` of `targets`
and of `chances`, their probabilities. The `inner` nodes are those other than home from which home
can be reached, and Q is the matrix of transition probabilities among them.
"""

import math
import warnings

import numpy as np
from numba import objmode

from habitus.native.shared.jit import Flags, Floats, Ints, kernel

Graph = tuple[Ints, Ints, Floats]

# Only the rare fall-back to SciPy holds the GIL.
warnings.filterwarnings("ignore", "Code running in object mode")

_TOLERANCE = 1e-13
_RESTARTS, _ITERATIONS = 4, 200


@kernel
def _sweep(graph: Graph, inner: Flags, inflow: Floats, visits: Floats, image: Floats) -> None:
    """One Gauss-Seidel sweep from `inflow` into `visits`, and `image` = visits (I - Q).

    Nodes are numbered as they were first visited, so one sweep follows most of the walk.
    """
    starts, targets, chances = graph
    for node in range(len(inflow)):
        visits[node] = image[node] = inflow[node]
    for node in range(len(inflow)):
        if inner[node]:
            for edge in range(starts[node], starts[node + 1]):  # Targets rise.
                target = targets[edge]
                if target == node:
                    visits[node] /= 1 - chances[edge]
                elif target > node and inner[target]:
                    visits[target] += visits[node] * chances[edge]
            for edge in range(starts[node], starts[node + 1]):
                if targets[edge] < node and inner[targets[edge]]:
                    image[targets[edge]] -= visits[node] * chances[edge]


@kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


def _factorised(graph: Graph, inner: Flags, inflow: Floats) -> Floats:
    """Solve x (I - Q) = inflow for x with SciPy's sparse LU factorisation."""
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    starts, targets, chances = graph
    only_inner = sparse.diags_array(inner.astype(float))
    among_inner = (
        only_inner @ sparse.csr_array((chances, targets, starts), (len(inner),) * 2) @ only_inner
    )
    return np.ascontiguousarray(
        spsolve((sparse.eye_array(len(inner)) - among_inner).T.tocsc(), inflow)
    )


@kernel
def _solve(graph: Graph, inner: Flags, inflow: Floats) -> Floats:
    """Solve x (I - Q) = inflow for x by preconditioned BiCGSTAB, or by sparse LU if that fails.

    Memory is O(nodes), and an iteration O(edges). Real graphs need a handful of iterations. The
    graphs that need many, such as long chains of places, have LU factors that stay sparse.
    """
    n = len(inflow)
    work = np.zeros((7, n))
    x: Floats = work[0]
    y, residual, shadow = work[1], work[2], work[3]
    direction, image, second = work[4], work[5], work[6]
    for restart in range(_RESTARTS):
        _sweep(graph, inner, y, x, image)
        for i in range(n):
            residual[i] = direction[i] = inflow[i] - image[i]
            shadow[i] = 1 + (i * 0.618034 + restart * 0.414214) % 1
        if _dot(residual, residual) <= (10 * _TOLERANCE) ** 2 * max(_dot(x, x), 1e-300):
            return x
        rho = _dot(shadow, residual)
        for _ in range(_ITERATIONS):
            _sweep(graph, inner, direction, x, image)
            alpha = rho / _dot(shadow, image)
            if not math.isfinite(alpha):
                break
            for i in range(n):
                residual[i] -= alpha * image[i]
            _sweep(graph, inner, residual, x, second)
            omega = _dot(second, residual) / max(_dot(second, second), 1e-300)
            for i in range(n):
                y[i] += alpha * direction[i] + omega * residual[i]
                residual[i] -= omega * second[i]
            previous, rho = rho, _dot(shadow, residual)
            beta = rho / previous * alpha / omega
            if _dot(residual, residual) <= _TOLERANCE**2 * _dot(
                inflow, inflow
            ) or not math.isfinite(beta):
                break
            for i in range(n):
                direction[i] = residual[i] + beta * (direction[i] - omega * image[i])
    with objmode(solved="float64[::1]"):
        solved = _factorised(graph, inner, inflow)
    return solved  # noqa: RET504 (numba cannot return from the block)


@kernel
def walk(graph: Graph, inner: Flags, home: int) -> tuple[float, Floats]:
    """The mean steps of the journeys that return (or NaN), and each node's visits per journey.

    A journey leaves home, and ends on returning or at the first node that cannot lead back.
    """
    starts, targets, chances = graph
    first_step = np.zeros(len(inner))
    for edge in range(starts[home], starts[home + 1]):
        first_step[targets[edge]] = chances[edge] * inner[targets[edge]]
    visits = _solve(graph, inner, first_step)
    visits[home] = 1
    lost = np.zeros(len(inner))
    homeward = np.zeros(len(inner))
    for node in range(len(inner)):
        for edge in range(starts[node], starts[node + 1] if inner[node] or node == home else 0):
            if targets[edge] == home:
                homeward[node] = chances[edge]
            elif not inner[targets[edge]]:
                lost[targets[edge]] += visits[node] * chances[edge]
    if not lost.any():
        return visits.sum(), visits
    returning = _dot(visits, homeward)
    # Solving again weights each visit by the number of steps that led to it.
    steps = _solve(graph, inner, visits * inner)
    return 1 + _dot(steps, homeward) / returning if returning > 0 else np.nan, visits + lost
