"""ROS 1 bags, through rosbags."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from rosbags.rosbag1 import Reader

from .base import BagFile, Block, Topic, in_blocks


class Ros1File(BagFile):
    def __init__(self, path: Path, stack: ExitStack) -> None:
        super().__init__()
        self._reader = stack.enter_context(Reader(path))
        self.start, self.end = self._reader.start_time, self._reader.end_time
        for link in self._reader.connections:
            self.channels[link.id] = Topic(link.topic, link.msgtype, link.msgdef.data, "ros1")
            self.counts[link.id] = link.msgcount

    def _stored(self, names: dict[int, str]) -> Iterator[Block]:
        links = [link for link in self._reader.connections if link.id in names]
        return in_blocks(
            (link.topic, raw, time / 1e9) for link, time, raw in self._reader.messages(links)
        )
