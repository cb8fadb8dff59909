"""The kernels. `spread` and `search` take rows from `queue`, and put what they leave in `left`.

A row is a state, its untried candidates, and its depth. Its last column but one is zero when no
candidate is left. `step(inputs, tables, report, row, born)` takes a candidate out of `row`, writes
its child to `born`, and returns what that adds to the count. A doubt is reported and ends the
thread on the spot, which costs the other steps less than a result to test.

No thread ever waits for another's work, so a launch ends after `fuel` steps of each.
"""

# mypy: allow-untyped-decorators

from typing import Any

import numba.cuda
from numpy import int32, int64, uint32

from tremaux.compiler.backend.emitter import Doubt

cuda: Any = numba.cuda
IS_SIMULATED = bool(numba.config.ENABLE_CUDASIM)  # type: ignore[attr-defined]
THREADS = 4 if IS_SIMULATED else 64  # in a block
ROUND = 64  # steps between looks at the queue
LEAST_STEPS = 1024  # about as long as a launch takes to start
MOST_FUEL = 2**20
MOST_WEIGHT = 2**32  # so that a thread's total fits in 64 bits
TOO_DEEP = int(Doubt.OTHER)

# The words of `report`. A sum has a word for each thread of a block, so that few atomics collide.
TAKEN, LEFT, DOUBT, FULL_STACKS = range(4)
NODES, LOW, HIGH, REPORT = range(16, 16 + 4 * THREADS, THREADS)


@cuda.jit
def move(source: Any, size: int, target: Any, at: int) -> None:
    """Slices could be copied, but numba-cuda keeps 2 kB for ever for each size that it sees."""
    for i in range(cuda.grid(1), size, cuda.gridsize(1)):
        target[at + i] = source[i]


def kernels(step: Any, lane: Any, width: int) -> tuple[Any, Any]:
    """`spread` and `search`, for rows of `width` columns of the type `lane`."""
    cursor, depth, frame = width - 2, width - 1, width * THREADS
    device = cuda.jit(device=True)

    @device
    def read(row: Any, source: Any, at: Any, stride: int) -> None:
        for j in range(width):
            row[j] = source[int64(uint32(at)) + j * stride]

    @device
    def write(row: Any, target: Any, at: Any, stride: int) -> None:
        for j in range(width):
            target[int64(uint32(at)) + j * stride] = row[j]

    @device
    def leave(row: Any, left: Any, report: Any) -> None:
        """A row that does not fit is still counted, which tells the host."""
        at = cuda.atomic.add(report, LEFT, 1) * width
        if at < left.size:
            write(row, left, at, 1)

    @device
    def add_up(report: Any, nodes: Any, total: Any) -> None:
        if nodes:
            cuda.atomic.add(report, NODES + cuda.threadIdx.x, nodes)
        if total:
            cuda.atomic.add(report, LOW + cuda.threadIdx.x, total & 0xFFFFFFFF)
            cuda.atomic.add(report, HIGH + cuda.threadIdx.x, total >> 32)

    @cuda.jit
    def spread(
        inputs: Any,
        tables: Any,
        queue: Any,
        size: int,
        left: Any,
        report: Any,
        fuel: int,
        depth_limit: int,
    ) -> None:
        """Replace each row by its children."""
        row = cuda.local.array(width, lane)
        born = cuda.local.array(width, lane)
        nodes = total = 0
        for i in range(cuda.grid(1), size, cuda.gridsize(1)):
            read(row, queue, i * width, 1)
            if int32(row[depth]) >= depth_limit:
                report[DOUBT] = TOO_DEEP
                return
            last = nodes + fuel
            while row[cursor] and nodes < last:
                total += step(inputs, tables, report, row, born)
                nodes += 1
                if born[cursor]:
                    born[depth] = uint32(row[depth]) + 1
                    leave(born, left, report)
            if row[cursor]:
                leave(row, left, report)
        add_up(report, nodes, total)

    @cuda.jit
    def search(
        inputs: Any,
        tables: Any,
        queue: Any,
        size: int,
        left: Any,
        report: Any,
        fuel: int,
        depth_limit: int,
        levels: int,
    ) -> None:
        """Walk below the last rows of the queue, depth first, until fuel or rows run out.

        Column `j` of a thread's level `k` is word `(k * width + j) * THREADS + thread` of shared
        memory. So each thread keeps to a bank of its own, whatever levels the others are at.
        """
        stack = cuda.shared.array(0, lane)
        row = cuda.local.array(width, lane)
        born = cuda.local.array(width, lane)
        is_dry = uint32(levels * frame)  # the word that tells a block that the queue is empty
        top = uint32(cuda.threadIdx.x)
        stack[is_dry] = row[cursor] = 0
        cuda.syncthreads()
        nodes = total = 0
        while nodes < fuel and top < is_dry and not (nodes >= LEAST_STEPS and stack[is_dry]):
            if not row[cursor]:
                i = size - 1 - cuda.atomic.add(report, TAKEN, 1)
                if i < 0:
                    stack[is_dry] = 1
                    break
                read(row, queue, i * width, 1)
            # A step goes down one level at most, so no step of this round passes the limit.
            allowed = min(ROUND, depth_limit - int(int32(row[depth])))
            if allowed <= 0:
                report[DOUBT] = TOO_DEEP
                return
            steps = int32(allowed)
            while steps and row[cursor] and top < is_dry:
                total += step(inputs, tables, report, row, born)
                steps = int32(steps - 1)
                if born[cursor]:
                    if row[cursor]:  # a row with no candidates left is not worth coming back to
                        write(row, stack, top, THREADS)
                        top = uint32(top + frame)
                    born[depth] = uint32(row[depth]) + 1
                    read(row, born, 0, 1)
                elif not row[cursor] and top >= frame:
                    top = uint32(top - frame)
                    read(row, stack, top, THREADS)
            nodes += allowed - int(steps)
        if top >= is_dry:
            cuda.atomic.add(report, FULL_STACKS, 1)
        for at in range(cuda.threadIdx.x, top, frame):
            read(born, stack, at, THREADS)
            leave(born, left, report)
        if row[cursor]:
            leave(row, left, report)
        add_up(report, nodes, total)

    return spread, search
