"""What is kept of each channel in each stride. Owes nothing to a model."""

import numpy as np

from ..jit import kernel

SAMPLES = 23
# Where each band starts, in cycles a stride. The last one runs up to half the sensor's rate.
BAND_STARTS = (1, 3, 5, 8, 12, 18, 27, 40, 60)
BANDS = tuple(f"band_{start}" for start in BAND_STARTS)
# The correlation with the channels 1, 2 and 3 further on: every pair, in a stream of six.
CORRELATIONS = ("correlation_1", "correlation_2", "correlation_3")
STATISTICS = (*BANDS, "mean", "spread", "kurtosis", *CORRELATIONS, "sampling_phase")
# With fewer samples a stride, it matters where between two of them each footfall lands.
_COARSE = 32
_TINY = 1e-20


def describe(
    stamps: np.ndarray, values: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Waveforms (strides, channels, SAMPLES) and statistics (strides, channels, STATISTICS).

    `values` (samples, channels) is one finite stream with increasing `stamps`. A stride reads only
    the samples with start <= stamp < end, and is all NaN if it has fewer than two. Bands and
    kurtosis are logarithms. A statistic that the stream is too slow or flat to show is NaN.
    """
    waveforms = np.full((len(starts), values.shape[1], SAMPLES), np.nan, np.float32)
    statistics = np.full((len(starts), values.shape[1], len(STATISTICS)), np.nan, np.float32)
    stamps, values, starts, ends = (
        np.require(array, np.float64, ["C", "W"]) for array in (stamps, values, starts, ends)
    )
    firsts, lasts = np.searchsorted(stamps, (starts, ends))
    room = np.empty((values.shape[1], 2 * int(np.max(lasts - firsts, initial=0))))
    _describe_strides(stamps, values, starts, ends, firsts, lasts, room, waveforms, statistics)
    return waveforms, statistics


@kernel
def _describe_strides(
    stamps: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    firsts: np.ndarray,
    lasts: np.ndarray,
    room: np.ndarray,
    waveforms: np.ndarray,
    statistics: np.ndarray,
) -> None:
    for stride in range(len(starts)):
        first, last = firsts[stride], lasts[stride]
        if last - first < 2:
            continue
        count, end = _even_samples(stamps[first:last], values[first:last], room)
        period = ends[stride] - starts[stride]
        begin, finish = stamps[first] - starts[stride], end - starts[stride]
        _resample(room, count, begin / period, finish / period, waveforms[stride])
        _centre_and_measure(room, count, statistics[stride])
        _band_energies(room, count, statistics[stride])
        for channel in range(len(room) if count < _COARSE else 0):
            statistics[stride, channel, -1] = 2 * np.pi * begin * (count - 1) / (finish - begin)


@kernel
def _even_samples(stamps: np.ndarray, values: np.ndarray, even: np.ndarray) -> tuple[int, float]:
    """Fill `even` (channels, room) with one column a tick of the sensor: their count, last stamp.

    Real samples are copied, never interpolated onto a grid: that would dull the high bands by an
    amount that drifts with the clocks, and anything slow looks like terrain. Readings that the
    driver only repeated are left out, and lost ones are filled in.
    """
    samples, channels = values.shape
    fresh = np.empty(samples, np.int64)
    kept = 0
    for sample in range(samples):
        changed = sample == 0
        for channel in range(channels):
            changed |= values[sample, channel] != values[sample - 1, channel]
        if changed or (kept == 1 and sample == samples - 1):
            fresh[kept] = sample
            kept += 1

    span = stamps[fresh[kept - 1]] - stamps[0]
    usual = steps = 0.0
    for index in range(1, kept):
        step = stamps[fresh[index]] - stamps[fresh[index - 1]]
        if step <= 1.5 * span / (kept - 1):
            usual += step
            steps += 1
    tick = usual / steps
    if not span < 1.4 * tick * (kept - 1):  # stamps that come in bursts don't show what was lost
        tick = np.inf

    count = 0
    for index in range(kept):
        now, before = fresh[index], fresh[max(index - 1, 0)]
        ticks = max(1, int((stamps[now] - stamps[before]) / tick + 0.5))
        ticks = min(ticks, 2 * samples - count - (kept - 1 - index))
        for remaining in range(ticks - 1, -1, -1):
            for channel in range(channels):
                rise = values[now, channel] - values[before, channel]
                even[channel, count] = values[now, channel] - rise * remaining / ticks
            count += 1
    return count, stamps[fresh[kept - 1]]


@kernel
def _resample(
    even: np.ndarray, count: int, begin: float, finish: float, waveform: np.ndarray
) -> None:
    """A triangular low-pass at SAMPLES phases. `begin` and `finish`: the samples' phases."""
    step = max((finish - begin) / (count - 1), 1e-9)
    reach = max(1.0, 1 / (SAMPLES * step))
    for phase in range(SAMPLES):
        centre = min(max(((phase + 0.5) / SAMPLES - begin) / step, 0.0), count - 1.0)
        for channel in range(len(even)):
            total = weights = 0.0
            for sample in range(max(0, int(centre - reach)), min(count, int(centre + reach) + 1)):
                weight = max(0.0, reach - abs(sample - centre))
                total += weight * even[channel, sample]
                weights += weight
            waveform[channel, phase] = total / weights


@kernel
def _centre_and_measure(even: np.ndarray, count: int, statistics: np.ndarray) -> None:
    """Remove each channel's mean, and write the statistics that follow the bands."""
    channels, mean_at = len(even), len(BANDS)
    variances = np.empty(channels)
    for channel in range(channels):
        mean = second = fourth = 0.0
        for sample in range(count):
            mean += even[channel, sample] - even[channel, 0]  # exact for a flat channel
        mean = even[channel, 0] + mean / count
        for sample in range(count):
            even[channel, sample] -= mean
            square = even[channel, sample] ** 2
            second += square / count
            fourth += square * square / count
        variances[channel] = second if second > _TINY else np.nan
        statistics[channel, mean_at] = mean
        statistics[channel, mean_at + 1] = np.sqrt(second)
        statistics[channel, mean_at + 2] = np.log(fourth / variances[channel] ** 2)
    for offset in range(1, len(CORRELATIONS) + 1):
        for channel in range(channels):
            if 2 * offset > channels or (2 * offset == channels and channel >= offset):
                continue  # that pair is kept under its other channel
            other = (channel + offset) % channels
            product = 0.0
            for sample in range(count):
                product += even[channel, sample] * even[other, sample]
            scale = count * np.sqrt(variances[channel] * variances[other])
            statistics[channel, mean_at + 2 + offset] = np.arctanh(0.99 * product / scale)


@kernel
def _band_energies(even: np.ndarray, count: int, statistics: np.ndarray) -> None:
    """Log mean power of each band's harmonics, under a sine taper."""
    channels, top = len(even), count // 2
    turn, wave = np.empty((2, count)), np.empty((2, count))
    energy, left = np.empty(channels), np.zeros(channels)
    for sample in range(count):
        turn[0, sample] = np.cos(2 * np.pi * sample / count)
        turn[1, sample] = np.sin(2 * np.pi * sample / count)
        wave[0, sample], wave[1, sample] = 1.0, 0.0
        taper = np.sin(np.pi * (sample + 0.5) / count)
        for channel in range(channels):
            even[channel, sample] *= taper
    for channel in range(channels):
        total = 0.0
        for sample in range(count):
            total += even[channel, sample]
            left[channel] += even[channel, sample] ** 2 * count / 2
        left[channel] -= total**2 / 2

    for band in range(len(BAND_STARTS)):
        is_last = band == len(BAND_STARTS) - 1
        end = top + 1 if is_last else min(BAND_STARTS[band + 1], top + 1)
        harmonics = end - BAND_STARTS[band]
        if harmonics < 2:
            return
        for channel in range(channels):
            # By Parseval, the last band holds what the others left, however fast the sensor is.
            energy[channel] = left[channel] if is_last else 0.0
        for _ in range(0 if is_last else harmonics):
            for sample in range(count):
                real, imaginary = wave[0, sample], wave[1, sample]
                wave[0, sample] = real * turn[0, sample] - imaginary * turn[1, sample]
                wave[1, sample] = real * turn[1, sample] + imaginary * turn[0, sample]
            for channel in range(channels):
                real = imaginary = 0.0
                for sample in range(count):
                    real += even[channel, sample] * wave[0, sample]
                    imaginary += even[channel, sample] * wave[1, sample]
                energy[channel] += real**2 + imaginary**2
        for channel in range(channels):
            left[channel] -= energy[channel]
            power = energy[channel] / (harmonics * count**2)
            statistics[channel, band] = np.log(power) if power > _TINY else np.nan
