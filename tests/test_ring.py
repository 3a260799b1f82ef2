"""The ring buffer, against the whole stream kept in a plain array."""

import threading

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from macroviz.audio.ring import Ring


def numbered(start, stop):
    return np.arange(2 * start, 2 * stop, dtype=np.float32).reshape(-1, 2)


@given(st.integers(1, 30), st.lists(st.tuples(st.integers(0, 70), st.integers(-5, 60), st.integers(-5, 60))))
def test_reads_give_what_is_held_through_wraps_and_overruns(capacity, steps):
    ring, total = Ring(capacity, 2), 0
    for size, back, length in steps:
        ring.write(numbered(total, total + size))
        total += size
        held = [
            frame for frame in range(total - back, total - back + length) if max(total - capacity, 0) <= frame < total
        ]
        first, block = ring.read(total - back, total - back + length)
        assert ring.written == total
        assert list(range(first, first + len(block))) == held
        np.testing.assert_array_equal(block, numbered(first, first + len(held)))


@given(st.integers(1, 5000), st.lists(st.integers(1, 3000), min_size=20, max_size=100))
def test_a_reader_beside_a_writer_never_sees_a_torn_block(capacity, sizes):
    ring = Ring(capacity, 2)
    writer = threading.Thread(target=lambda: [ring.write(numbered(ring.written, ring.written + n)) for n in sizes])
    writer.start()
    cursor = 0
    while cursor < sum(sizes):
        first, block = ring.read(cursor, sum(sizes))
        assert first >= cursor
        cursor = first + len(block)
        assert np.array_equal(block, numbered(first, cursor))
    writer.join()
