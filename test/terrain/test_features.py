import numpy as np
import pytest

from terrain_discovery.terrain.features import BAND_STARTS, SAMPLES, STATISTICS, describe

BANDS = slice(len(BAND_STARTS))


def one_stride(stamps, values):
    waveforms, statistics = describe(stamps, values, np.array([0.0]), np.array([1.0]))
    return waveforms[0], statistics[0, :, :-1]


def noise(rate, seed=0):
    return np.arange(rate) / rate, np.random.default_rng(seed).normal(size=(rate, 6))


def naive_statistics(values):
    count, centred = len(values), values - values.mean(axis=0)
    taper = np.sin(np.pi * (np.arange(count) + 0.5) / count)
    power = abs(np.fft.rfft(centred.T * taper)) ** 2 / count**2
    bands = np.split(power, BAND_STARTS, axis=1)[1:]
    correlation = np.arctanh(0.99 * np.corrcoef(values.T))
    pairs = np.array([correlation[range(6), np.roll(range(6), -offset)] for offset in (1, 2, 3)])
    pairs[2, 3:] = np.nan
    return np.column_stack(
        [np.log(band.mean(axis=1)) if band.shape[1] > 1 else [np.nan] * 6 for band in bands]
        + [values.mean(axis=0), values.std(axis=0)]
        + [np.log((centred**4).mean(axis=0) / values.var(axis=0) ** 2), *pairs]
    )


@pytest.mark.parametrize("rate", [7, 25, 100, 999])
def test_statistics_against_numpy(rate):
    stamps, values = noise(rate, seed=rate)
    np.testing.assert_allclose(one_stride(stamps, values)[1], naive_statistics(values), atol=1e-4)


def test_the_waveform_follows_a_slow_wave_and_drops_a_fast_one():
    stamps = np.arange(500) / 500
    waveform, _ = one_stride(stamps, np.sin(2 * np.pi * np.outer(stamps, [1, 24])))
    phases = (np.arange(SAMPLES) + 0.5) / SAMPLES
    np.testing.assert_allclose(waveform[0], np.sin(2 * np.pi * phases), atol=0.05)
    assert abs(waveform[1, 1:-1]).max() < 0.01  # without a low-pass it would alias to one cycle


def test_clock_phase_jitter_bursts_and_repeats_leave_the_bands_alone():
    stamps, values = noise(50)
    clean = one_stride(stamps, values)[1]
    jitter = np.random.default_rng(1).uniform(0, 0.006, 50)
    bursts = stamps[::5].repeat(5) + np.arange(50) % 5 * 1e-5
    for other in (stamps + 0.01, stamps + jitter, bursts):
        np.testing.assert_array_equal(one_stride(other, values)[1], clean)
    np.testing.assert_array_equal(one_stride(np.arange(100) / 100, values.repeat(2, 0))[1], clean)


def test_a_lost_sample_is_filled_in():
    stamps, values = noise(100)
    values[40] = (values[39] + values[41]) / 2
    lossy = one_stride(np.delete(stamps, 40), np.delete(values, 40, axis=0))
    for ours, whole in zip(lossy, one_stride(stamps, values), strict=True):
        np.testing.assert_allclose(ours, whole, atol=1e-5)


def test_flat_channels_and_empty_strides():
    waveform, statistics = one_stride(np.arange(50) / 50, np.full((50, 2), 9.81))
    np.testing.assert_allclose(waveform, 9.81, rtol=1e-6)
    assert np.isnan(statistics[:, BANDS]).all()
    assert statistics[0, STATISTICS.index("spread")] == 0
    assert all(np.isnan(part).all() for part in one_stride(np.array([0.5, 3]), np.ones((2, 2))))


def test_the_sampling_phase_is_kept_for_slow_sensors_only():
    for rate, expected in ((20, np.pi / 2), (100, np.nan)):
        stamps, values = noise(rate)
        statistics = describe(stamps + 0.25 / rate, values, np.array([0.0]), np.array([1.0]))[1]
        np.testing.assert_allclose(statistics[0, :, STATISTICS.index("sampling_phase")], expected)
