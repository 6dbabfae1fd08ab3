"""A user's own segmenter, circles, masks, vectors and splits."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import GroupKFold, StratifiedKFold

import irislib
from irislib import ArpSdh, Embeddings, Eye, IrisCode, ParameterError, evaluate, segmentation
from irislib.datasets.synthetic import render
from irislib.evaluation import Fold, Splits, evaluate_templates, protocols, split, split_by_person
from irislib.pipeline import encode_all, segment_all

CIRCLES = [f"{circle}_{part}" for circle in ("pupil", "limbus") for part in ("x", "y", "radius")]


@pytest.fixture(scope="module")
def data():
    return irislib.load_dataset("synthetic").subset(range(24))


@pytest.fixture(scope="module")
def truths(data):
    return [render(int(s.label), s.shot, s.session) for s in data.samples.itertuples()]


@pytest.fixture
def vectors(data):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(4, 6)).repeat(6, axis=0)
    return pd.DataFrame(centres + rng.normal(size=centres.shape), data.samples["id"])


def listed(data, truths, path, **columns):
    circles = pd.DataFrame([(*eye.pupil, *eye.limbus) for _, eye in truths], columns=CIRCLES)
    data.samples[["path", "label"]].join(circles).assign(**columns).to_csv(path, index=False)
    return irislib.load_dataset(path)


def test_a_function_segments_each_image_once_and_is_never_cached(data, truths):
    eyes = {image.tobytes(): eye for image, eye in truths}
    calls, shift = [], 0

    def mine(image):
        calls.append(1)
        eye = eyes[image.tobytes()]
        image[:] = 0
        return Eye(eye.pupil._replace(x=eye.pupil.x + shift), eye.limbus, eye.mask)

    before, _ = encode_all(data, [ArpSdh(), IrisCode()], mine)
    assert len(calls) == len(data)
    assert np.array_equal(before.templates[3], ArpSdh().encode(*truths[3]))
    shift = 5
    (after,) = encode_all(data, [ArpSdh()], mine)
    assert not np.array_equal(after.templates[3], before.templates[3])
    shift = 0
    gallery = irislib.Gallery(data.subset(range(1, 24)), IrisCode(), segmenter=mine)
    calls.clear()
    assert gallery.identify(truths[0][0]).label == "1"
    assert len(calls) == 1


def test_a_segmenters_refusal_is_a_miss_and_its_wrong_answer_an_error(data):
    def refuse(image):
        raise irislib.SegmentationError("not today")

    result = evaluate(data, IrisCode(), segmenter=refuse)
    assert (result.crr, set(result.failures["reason"])) == (0, {"not today"})
    with pytest.raises(ParameterError, match=r"\.png: The segmenter returned a NoneType"):
        evaluate(data, IrisCode(), segmenter=lambda image: None)
    with pytest.raises(ParameterError, match="choose from auto"):
        evaluate(data, IrisCode(), segmenter="mine")


@pytest.mark.parametrize("method", [ArpSdh(), IrisCode(), irislib.RunLength()])
def test_encode_takes_any_picture_and_only_an_eye_that_fits_it(data, truths, method):
    image, eye = truths[0]
    for picture in (data.samples["path"][0], Image.fromarray(image)):
        assert np.array_equal(method.encode(picture, eye), method.encode(image, eye))
    bare = Eye(tuple(eye.pupil), list(eye.limbus))
    supplied = segmentation.checked(image, bare)[1]
    assert (supplied.mask == eye.mask).mean() > 0.95
    assert np.array_equal(method.encode(image, bare), method.encode(image, supplied))
    with pytest.raises(ParameterError, match="does not fit"):
        method.encode(image[::2, ::2], eye)
    with pytest.raises(irislib.ImageError, match="uint8"):
        method.encode(image / 255, eye)


def test_listed_circles_and_masks_replace_the_search_and_are_never_stale(data, truths, tmp_path):
    mask, listing = tmp_path / "mask.png", tmp_path / "eyes.csv"
    Image.fromarray(truths[0][1].mask).save(mask)
    own = listed(data, truths, listing, mask=[mask] + [""] * 23)
    eyes = segment_all(own, lambda image: pytest.fail("searched"))
    assert eyes[5].limbus == pytest.approx(truths[5][1].limbus)
    assert np.array_equal(eyes[0].mask, truths[0][1].mask)
    (before,) = encode_all(own, [IrisCode()])

    half = truths[0][1].mask & (np.arange(240) > 120)
    Image.fromarray(half.astype(np.uint8)).save(mask)
    assert np.array_equal(segment_all(own)[0].mask, half)
    (masked,) = encode_all(own, [IrisCode()])
    assert not np.array_equal(masked.templates[0], before.templates[0])
    (moved,) = encode_all(listed(data, truths, listing, pupil_radius=12), [IrisCode()])
    assert not np.array_equal(moved.templates[5], before.templates[5])

    Image.fromarray(half[:90]).save(mask)
    with pytest.raises(ParameterError, match="does not fit"):
        segment_all(own)


@pytest.mark.parametrize("distance", ["cosine", "euclidean", "manhattan"])
def test_embeddings_give_scikit_learns_distances(data, vectors, distance, monkeypatch):
    monkeypatch.setattr(segmentation, "segment", lambda *_: pytest.fail("segmented"))
    result = evaluate(data, Embeddings(vectors[::-1].reset_index(), distance))
    expected = pairwise_distances(vectors, metric=distance)
    for fold in split(data):
        nearest = expected[np.ix_(fold.probes, fold.gallery)].min(axis=1)
        np.testing.assert_allclose(result.probes.loc[fold.probes, "distance"], nearest)


def test_a_row_of_nan_is_a_failure_and_other_flaws_are_named(data, vectors):
    vectors.iloc[2], vectors.iloc[7] = np.nan, 0
    assert list(evaluate(data, Embeddings(vectors)).failures.index) == [2, 7]
    for flawed, message in [
        (vectors[1:], "no row for 1/1/1"),
        (pd.concat([vectors, vectors[:1]]), "two rows for 1/1/1"),
        (vectors.assign(more=np.inf), "NaN or an inf"),
        (vectors.assign(note="a"), "not numbers"),
        (vectors.to_numpy(), "DataFrame"),
    ]:
        with pytest.raises(ParameterError, match=message):
            evaluate(data, Embeddings(flawed))


def test_own_splits_keep_their_name_however_they_are_written(data, vectors):
    method, later = Embeddings(vectors), data.samples["session"] == 2
    expected = evaluate(data, method, "cross-session")
    ids = data.samples["id"]
    for fold in [(~later, later), (ids[~later], list(ids[later])), split(data, "cross-session")[0]]:
        result = evaluate(data, method, Splits("another day", [fold]))
        assert result.protocol == "another day"
        pd.testing.assert_frame_equal(result.probes, expected.probes)
    generated = evaluate(data, method, StratifiedKFold(3).split(ids, data.samples["label"]))
    assert (generated.protocol, generated.n) == ("custom", 24)


def test_splits_that_would_mislead_are_refused(data, vectors):
    everyone, labels = np.arange(24), data.samples["label"]
    for folds, message in [
        ([(everyone, [3])], "1/1/4 in its gallery"),
        ([(everyone[1:], [0]), (everyone[1:], [0])], "twice"),
        ([(everyone[2:], [0], [1])], "no strangers"),
        ([(everyone[1:], [-1])], "does not have"),
        ([(everyone[1:], ["nobody"])], "nobody"),
        ((everyone[1:], [0]), "list of folds"),
        (GroupKFold(2).split(labels, groups=labels), "split_by_person"),
    ]:
        with pytest.raises(ParameterError, match=message):
            evaluate(data, Embeddings(vectors), folds)
    leaky = [Fold(everyone, everyone)]
    arguments = data, Embeddings(vectors), list(vectors.to_numpy())
    with pytest.raises(ParameterError, match="find itself"):
        evaluate_templates(*arguments, leaky)
    assert evaluate_templates(*arguments, Splits("resubstitution", leaky)).crr == 1


def test_an_added_protocol_runs_its_own_folds(data, vectors, monkeypatch):
    monkeypatch.setitem(protocols.PROTOCOLS, "first", lambda _, used: [Fold(used[1:], used[:1])])
    result = evaluate(data, Embeddings(vectors), "first")
    assert (result.protocol, list(result.probes["id"])) == ("first", ["1/1/1"])


def test_no_person_is_on_both_sides():
    data = irislib.load_dataset("synthetic")
    owner = (data.samples["label"].astype(int) % 10).astype(str)
    data = replace(data, samples=data.samples.assign(person=owner))
    seen = set()
    for seed in range(5):
        train, test = split_by_person(data, 0.3, seed)
        assert not set(train.samples["person"]) & set(test.samples["person"])
        assert (len(train), len(test)) == (84, 36)
        seen.add(frozenset(test.samples["person"]))
    assert len(seen) > 1


def test_row_numbers_and_labels_never_become_features(tmp_path):
    data = irislib.load_dataset("synthetic")
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(data), 64)) / 8)
    noise = noise.assign(id=data.samples["id"])
    noise.assign(label=data.samples["label"]).to_csv(tmp_path / "vectors.csv")
    saved = irislib.Embeddings(pd.read_csv(tmp_path / "vectors.csv"), "euclidean")
    assert irislib.evaluate(data, saved).crr < 0.15
    for column in (np.arange(len(data)), data.samples["label"].astype(int)):
        shuffled = noise.assign(n=column).sample(frac=1, random_state=0)
        with pytest.raises(irislib.ParameterError, match="column n"):
            irislib.evaluate(data, irislib.Embeddings(shuffled))


def test_strips_have_a_row_for_every_image_and_are_cached(data, tmp_path, monkeypatch):
    Image.new("L", (200, 150), 128).save(tmp_path / "blank.png")
    files = [tmp_path / "blank.png", tmp_path / "gone.png", *data.samples["path"][2:]]
    data = replace(data, samples=data.samples.assign(path=files))

    strips, masks, found = irislib.strips(data, 16, 96)

    assert found.tolist() == [False] * 2 + [True] * 22
    assert not strips[:2].any() and not masks[:2].any()
    strip, mask = segmentation.unwrap(data.image(5), segment_all(data)[5], 16, 96)
    assert np.array_equal(strips[5], strip) and np.array_equal(masks[5], mask)
    monkeypatch.setattr("irislib.pipeline.strips.unwrap", lambda *_: pytest.fail("not cached"))
    assert np.array_equal(irislib.strips(data, 16, 96).strips, strips)
