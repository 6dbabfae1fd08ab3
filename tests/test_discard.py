"""Errors against quality, checked by counting the pairs one at a time."""

import numpy as np
import pandas as pd
import pytest

import irislib
from irislib.evaluation import wilson


@pytest.fixture(scope="module")
def data():
    return irislib.load_dataset("synthetic")


def noisy(data, seed):
    rng = np.random.default_rng(seed)
    eyes = rng.normal(size=(len(data), 6))[pd.factorize(data.samples["label"])[0]]
    vectors = pd.DataFrame(eyes + rng.normal(0, 0.5, eyes.shape), data.samples["id"])
    vectors.iloc[seed] = np.nan
    return irislib.verify(data, irislib.Embeddings(vectors))


@pytest.mark.parametrize("seed", range(3))
def test_the_curve_drops_pairs_by_their_worse_image(data, seed):
    check, rng = noisy(data, seed), np.random.default_rng(seed)
    quality = pd.Series(rng.integers(1, 9, len(data)), data.samples["id"], float)
    quality.iloc[5] = np.nan
    known, threshold = quality.fillna(0), check.threshold_at(0.01)
    genuine = check.scores.query("genuine").itertuples()
    pairs = [(min(known[p.a], known[p.b]), p.distance > threshold) for p in genuine]
    kept = [[error for q, error in pairs if q >= least] for least in sorted(dict(pairs))]

    curve = check.error_vs_discard(quality.sample(frac=1, random_state=0), fmr=0.01)

    assert list(curve) == ["discarded", "fnmr"] and curve["fnmr"][0] == check.fnmr_at(0.01)
    assert curve.to_numpy() == pytest.approx(
        np.array([(1 - len(each) / len(pairs), np.mean(each)) for each in kept])
    )


def test_quality_must_name_every_image_once(data):
    check, sharpness = noisy(data, 0), irislib.measure(data).set_index("id")["sharpness"]
    assert check.error_vs_discard(sharpness, 1e-6)["fnmr"].isna().all()
    for wrong in (sharpness[1:], sharpness.reset_index(drop=True), pd.concat([sharpness] * 2)):
        with pytest.raises(irislib.ParameterError, match=r"no value, or several, for \d+/"):
            check.error_vs_discard(wrong)


def test_the_fnmr_of_some_pairs_at_a_threshold(data):
    check = noisy(data, 0)
    threshold, some = check.threshold_at(0.01), check.scores[::3]
    errors = some.query("genuine")["distance"] > threshold

    rate, (low, high), pairs = check.fnmr_beyond(threshold, some)

    assert (rate, pairs) == (errors.mean(), len(errors))
    assert low <= wilson(errors.sum(), pairs)[0] < wilson(errors.sum(), pairs)[1] <= high < 1
    assert check.fnmr_beyond(threshold, some.rename(columns={"a": "b", "b": "a"})).rate == rate
    assert check.fnmr_beyond(threshold).rate == check.fnmr_at(0.01)
    assert np.isnan(check.fnmr_beyond(threshold, some[:0]).rate)
