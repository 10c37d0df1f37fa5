"""What is kept of each channel in each stride. Owes nothing to a model."""

import numpy as np

SAMPLES = 23
STATISTICS = ("mean", "spread")


def describe(
    stamps: np.ndarray, values: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Waveforms (strides, channels, SAMPLES) and statistics (strides, channels, STATISTICS).

    `values` (samples, channels) is one finite stream with increasing `stamps`. A stride reads only
    the samples with start <= stamp < end, and is all NaN if it has fewer than two.
    """
    waveforms = np.full((len(starts), values.shape[1], SAMPLES), np.nan, np.float32)
    statistics = np.full((len(starts), values.shape[1], len(STATISTICS)), np.nan, np.float32)
    for stride, (start, end) in enumerate(zip(starts, ends, strict=True)):
        inside = slice(*np.searchsorted(stamps, (start, end)))
        if inside.stop - inside.start >= 2:
            grid = np.linspace(start, end, SAMPLES, endpoint=False)
            waveforms[stride] = [np.interp(grid, stamps[inside], x) for x in values[inside].T]
            statistics[stride] = np.c_[values[inside].mean(0), values[inside].std(0)]
    return waveforms, statistics
