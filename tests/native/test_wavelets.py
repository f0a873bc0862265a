import numpy as np
import pycwt
import pytest
from scipy.signal import lfilter

from habitus.native.predictability import wavelets
from habitus.native.predictability.wavelets import WEEK_PERIODS, WEEK_SCALES
from twins import predictability as twin

HOURS = np.arange(168)


def noise(rows, seed=1):
    return np.random.default_rng(seed).standard_normal((rows, 168))


def test_a_daily_cosine_peaks_at_the_check_value():
    power = wavelets.global_power(np.cos(2 * np.pi * HOURS / 24)[None], WEEK_SCALES)[0]
    assert (power.argmax(), power.max()) == (28, pytest.approx(19.937060, abs=1e-6))


def test_power_and_thresholds_equal_their_twins():
    week = wavelets.centred(lfilter([1], [1, -0.4], noise(1)))
    expected = twin.wavelet_power(week[0], 1, WEEK_SCALES)
    assert wavelets.local_power(week[0], WEEK_SCALES) == pytest.approx(expected)
    assert wavelets.global_power(week, WEEK_SCALES)[0] == pytest.approx(expected.mean(axis=1))
    for local in False, True:
        threshold = wavelets.red_noise(week, WEEK_PERIODS)[0] * wavelets.chance_factor(
            0.95, local=local
        )
        assert threshold == pytest.approx(twin.red_noise_threshold(week[0], WEEK_SCALES, local))


def test_agrees_with_pycwt():
    # pycwt counts the highest frequency as negative and pads to a power of two, so use neither.
    spectrum = np.fft.rfft(np.random.default_rng(2).standard_normal(256))
    spectrum[[0, -1]] = 0
    series = np.fft.irfft(spectrum)
    transform, scales, *_ = pycwt.cwt(series, 1, 1 / 8, 2, 42, pycwt.Morlet(6))
    assert scales == pytest.approx(WEEK_SCALES)
    assert wavelets.local_power(series, scales) == pytest.approx(np.abs(transform) ** 2, rel=1e-6)


def test_gives_torrence_and_compos_nino3_values(real_data):
    series = np.loadtxt(real_data / "nino3/sst_nino3.dat")
    padded = np.pad(series - series.mean(), (0, 1024 - len(series)))
    power = wavelets.local_power(padded, np.array([2.0, 4, 8]), 0.25)[:, : len(series)]
    assert power.mean(axis=1) == pytest.approx([0.785, 2.270, 1.368], abs=5e-4)


@pytest.mark.parametrize("period", [8, 12, 24])
def test_a_planted_rhythm_is_found(period):
    found = wavelets.strongest_rhythms(noise(200) + 1.5 * np.cos(2 * np.pi * HOURS / period), 0.95)
    assert (found.significant & (found.period_hours == period)).mean() > 0.95


@pytest.mark.parametrize("kind", ["white", "red", "gaps", "nights", "two-valued"])
def test_about_one_in_twenty_noise_users_has_a_rhythm(kind):
    weeks = noise(4000)
    weeks = {
        "white": weeks,
        "red": lfilter([1], [1, -0.5], weeks),
        "gaps": np.where(noise(4000, 2) > 0, weeks, np.nan),
        "nights": np.where(HOURS % 24 >= 14, weeks, np.nan),
        "two-valued": np.where(weeks > 0.5, 1.0, 0.5),
    }[kind]
    assert 0.025 < wavelets.strongest_rhythms(weeks, 0.95).significant.mean() < 0.075


def test_a_flat_week_has_no_rhythm():
    found = wavelets.strongest_rhythms(np.where(HOURS % 3, 0.7, np.nan)[None], 0.95)
    assert np.isnan(found.period_hours[0])
    assert not found.significant[0]
