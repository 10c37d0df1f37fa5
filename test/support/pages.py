"""A report as a browser would understand it."""

import base64
import io
from html.parser import HTMLParser

import numpy as np
from PIL import Image

from terrain_discovery.palette import colour


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.pictures, self.rows = set(), [], {}, []
        self._words, self._picture, self._in_cell = [], None, False
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join("".join(self._words).split())
        self.rows = [[" ".join(cell.split()) for cell in row] for row in self.rows]

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.links += [attributes[name] for name in ("href", "src") if name in attributes]
        if tag == "svg":
            self._picture = attributes["aria-label"]
        elif tag == "image":
            self.pictures[self._picture] = pixels(base64.b64decode(self.links[-1].split(",")[1]))
        elif tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self._words.append(data)
        if self._in_cell:
            self.rows[-1][-1] += data


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))


def painted(image, label):
    """Where the image has this ID's colour."""
    return (abs(image - 255 * np.array(colour(label))) < 1.5).all(axis=2)
