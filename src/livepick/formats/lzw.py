"""TIFF's LZW, decoded more than twice as fast as by libtiff, since it is most of a movie's cost.

Every entry of the code table is a stretch of the output so far, so the table only notes where
each code's output began, and decoding a code is one short copy.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from livepick.arrays import Array

CLEAR, FIRST_ENTRY, MAX_WIDTH = 256, 258, 12
TABLE_SIZE = 5120  # some writers clear the table late
END_BYTES = 8  # the most that a strip's closing codes take
BLOCK = 16  # bytes copied at once; both buffers need this much room to spare


def decode_strips(data: bytes, starts: Array, ends: Array, strip_bytes: int, size: int) -> Array:
    """The `size` bytes of an image whose strips lie between `starts` and `ends` in `data`.

    Raises ValueError unless each strip holds just its share.
    """
    if ends.max() > len(data):
        raise ValueError("the file has become shorter")
    out = np.empty(len(starts) * strip_bytes + BLOCK, np.uint8)
    padded = np.frombuffer(data + bytes(BLOCK), np.uint8)
    damaged = _decode_strips(padded, np.column_stack([starts, ends]), strip_bytes, size, out)
    if damaged >= 0:
        raise ValueError(f"the LZW codes of strip {damaged + 1} are invalid")
    return out[:size]


def _generate_block_copy(_typing: Any, buffer: Any, _source: Any, _target: Any) -> Any:
    """One unaligned load and store, which Numba has no way to spell."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        block = ir.VectorType(ir.IntType(8), BLOCK).as_pointer()
        source, target = (builder.bitcast(builder.gep(start, [at]), block) for at in arguments[1:])
        builder.store(builder.load(source, align=1), target, align=1)

    return types.void(buffer, types.int64, types.int64), generate


_copy_block: Any = intrinsic(_generate_block_copy)


@njit(cache=True)
def _decode_strips(data: Array, strips: Array, strip_bytes: int, size: int, out: Array) -> int:
    """The first damaged strip, or -1."""
    starts = np.empty(TABLE_SIZE, np.int64)
    for strip in range(len(strips)):
        bit, last_bit = 8 * strips[strip, 0], 8 * strips[strip, 1]
        at = strip * strip_bytes
        full = at + strip_bytes  # the last strip may or may not be padded to this
        stop = min(full, size)
        entry, width = FIRST_ENTRY, 9  # the entry that the next code's output begins
        while at < stop:
            if bit + width > last_bit or entry == TABLE_SIZE:
                return strip
            # Unsigned indices spare Numba its check for negative ones.
            byte = np.uint64(bit >> 3)
            window = data[byte] << 16 | data[byte + np.uint64(1)] << 8 | data[byte + np.uint64(2)]
            code = window >> (24 - width - (bit & 7)) & (1 << width) - 1
            bit += width
            starts[np.uint64(entry)] = at
            if code >= FIRST_ENTRY:
                if code >= entry:
                    return strip
                source = starts[np.uint64(code)]
                length = starts[np.uint64(code + 1)] - source + 1
                if at + length > full:
                    return strip
                _copy_block(out, source, at)  # nearly always enough
                for done in range(BLOCK, length, BLOCK):
                    _copy_block(out, source + done, at + done)
                if code == entry - 1:  # its last byte is the first one just written
                    out[at + length - 1] = out[source]
                at += length
            elif code < CLEAR:
                out[np.uint64(at)] = code
                at += 1
            elif code == CLEAR:
                entry, width = FIRST_ENTRY, 9
                continue
            else:
                return strip
            entry += 1
            if entry == 1 << width and width < MAX_WIDTH:
                width += 1
        if stop == full and data[bit // 8 + END_BYTES : last_bit // 8].any():
            return strip
    return -1
