"""A graph's rows and columns as bitboards, so that a jump scans 64 cells at a time.

This is the block-based jumping of Harabor and Grastien, "Improving Jump Point Search" (2014).
"""

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.graph_kernel as graphs
from bugbot_astar.search.grid import layout

BLOCKED = cython.declare(c.Byte, layout.BLOCKED)


@cython.final
@cython.cclass
class Bitboards:
    """Two bits for each cell: whether it is *rough* (anything but open floor), and blocked.

    A lane is a row (axis 0) or a column (axis 1), counting the border. Its cells 64k to 64k + 63
    are in `words` at `starts[axis] + 2 * (k * counts[axis] + lane)`, the rough bits and then the
    blocked ones, so that neighbouring lanes lie side by side in memory.
    """

    def __init__(self, graph: graphs.GridGraph) -> None:
        self.graph = graph
        self.first_rough_level = int(np.sum(np.asarray(graph.weights)[: layout.BLOCKED] == 1))
        height, width = (graph.rows + 2 + 63) // 64 * 64, (graph.stride + 63) // 64 * 64
        self.counts = [height, width]
        self.starts = [0, height * width // 32]
        words, band = np.zeros(height * width // 16, np.uint64), np.zeros(width, np.uint8)
        self.words: c.Words = words
        self.band_words: c.Words = band.view(np.uint64)
        self.band, self.octets = band, words.view(np.uint8)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def update(self, top: c.Int, bottom: c.Int, left: c.Int, right: c.Int) -> c.Int:
        """Read the levels again in rows top..bottom-1 and columns left..right-1 of the map, and
        round them.

        It works on blocks of 8 x 8 cells, each of which is one word.
        """
        first: c.Int = left & ~7
        end: c.Int = min((right + 9) & ~7, self.graph.stride)
        band: c.Int
        plane: c.Int
        row: c.Int
        block: c.Int
        for band in range(top >> 3, (bottom + 9) >> 3):
            for plane in range(2):
                lowest: c.Byte = BLOCKED if plane else self.first_rough_level
                for row in range(8 * band + 7, 8 * band - 1, -1):
                    start: c.Int = min(row, self.graph.rows + 1) * self.graph.stride
                    _shift_in(self.band, self.graph.levels, start, first, end, lowest)
                for block in range(first >> 3, (end + 7) >> 3):
                    _store_block(self, 1, block, band, plane, self.band_words[block])
                    _store_block(
                        self, 0, band, block, plane, _transposed_block(self.band_words[block])
                    )
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _shift_in(
    band: c.Bytes, levels: c.Bytes, start: c.Int, first: c.Int, end: c.Int, lowest: c.Byte
) -> c.Void:
    column: c.Int
    for column in range(first, end):
        band[column] = band[column] << 1 | (levels[start + column] >= lowest)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _store_block(
    bitboards: Bitboards, axis: c.Int, beside: c.Int, along: c.Int, plane: c.Int, bits: c.Word
) -> c.Void:
    """Give a byte of `bits` to each lane of the block that lies `beside` and `along` blocks in."""
    word: c.Int = (
        bitboards.starts[axis] + 2 * ((along >> 3) * bitboards.counts[axis] + 8 * beside) + plane
    )
    lane: c.Int
    for lane in range(8):
        bitboards.octets[8 * (word + 2 * lane) + (along & 7)] = bits >> 8 * lane & 0xFF


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _transposed_block(bits: c.Word) -> c.Word:
    """Mirror an 8 x 8 block in its diagonal, by swapping squares of 1, 2 and then 4 bits a side."""
    swapped: c.Word = (bits ^ bits >> 7) & cython.cast(c.Word, 0x00AA00AA00AA00AA)
    bits ^= swapped ^ swapped << 7
    swapped = (bits ^ bits >> 14) & cython.cast(c.Word, 0x0000CCCC0000CCCC)
    bits ^= swapped ^ swapped << 14
    swapped = (bits ^ bits >> 28) & cython.cast(c.Word, 0x00000000F0F0F0F0)
    return bits ^ swapped ^ swapped << 28
