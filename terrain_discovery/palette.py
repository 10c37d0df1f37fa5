"""One colour for each ID, in every picture and marker."""

# Okabe and Ito's colours, then four of Paul Tol's: both sets are made for colour-blind readers.
_COLOURS = "0072b2 e69f00 009e73 cc79a7 56b4e9 d55e00 f0e442 332288 882255 999933 44aa99 000000"
_RGB = [bytes.fromhex(code) for code in _COLOURS.split()]
_NO_LABEL = bytes.fromhex("bbbbbb")


def colour(label: int) -> tuple[float, float, float]:
    """Red, green and blue from 0 to 1. Grey means no label; colours repeat after twelve IDs."""
    red, green, blue = _NO_LABEL if label < 0 else _RGB[label % len(_RGB)]
    return red / 255, green / 255, blue / 255
