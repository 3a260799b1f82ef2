"""The fast way through a file in which nothing is wrong.

FFmpeg reads, decodes and gathers each block in one call that does not hold the interpreter. That takes a tenth less
time than going packet by packet, and analysis on another thread runs at full speed meanwhile.
"""

import gc
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

import av

from macroviz.audio.files.salvage import JITTER_S
from macroviz.audio.pcm import is_sound, to_block
from macroviz.audio.ring import Block


def read_while_clean(
    path: Path, file_format: str, stream: int, *, sample_rate: int, channels: int, block_frames: int
) -> Generator[Block, None, tuple[int, bool]]:
    """Stops before the first block with anything odd in it. Returns the frames given, and whether they were all."""
    position = 0
    graph = av.filter.Graph()
    graph.threads = 1
    try:
        with suppress(av.FFmpegError, UnicodeError):
            graph.link_nodes(
                graph.add("amovie", filename=str(path.absolute()), f=file_format, si=str(stream), dec_threads="1"),
                graph.add("asetnsamples", nb_out_samples=str(block_frames), pad="0"),
                sink := graph.add("abuffersink"),
            ).configure()
            frame = sink.pull()
            origin_s = frame.time or 0.0
            while isinstance(frame, av.AudioFrame) and frame.sample_rate == sample_rate:
                block = to_block(frame)
                if block.shape[1] != channels or not is_sound(block):
                    break
                try:
                    frame = sink.pull()  # Only the next block's timestamp shows a hole in this one.
                except EOFError:
                    yield block
                    return position + len(block), True
                if abs((frame.time or 0) - origin_s - (position + len(block)) / sample_rate) > JITTER_S:
                    break
                position += len(block)
                yield block
        return position, False
    finally:
        # PyAV's graph has no close, and it and its filters refer to each other through attributes that Python cannot
        # name. Unless those are emptied the file stays open, and on Windows locked, until some later collection.
        for held in gc.get_referents(graph):
            if type(held) in (dict, list):
                held.clear()
