"""The cached, parallel stages: nothing stale, nothing lost, and the same on any backend."""

import importlib.util
import os
import shutil
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import joblib
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from irislib import cache, evaluate, evaluate_many, segmentation
from irislib._support import parallel, source
from irislib.datasets import load_dataset
from irislib.errors import ParameterError, SegmentationError
from irislib.methods.arp_sdh import ArpSdh
from irislib.pipeline import work as work_on_files
from irislib.pipeline.stages import encode_all, segment_all


@pytest.fixture
def data(tmp_path, monkeypatch):
    """Three people with two images each, in files and a cache that the test may spoil."""
    samples = load_dataset("synthetic").samples.query("session == 1 and shot <= 2").head(6)
    for sample in samples.itertuples():
        (tmp_path / "eyes" / sample.label).mkdir(parents=True, exist_ok=True)
        shutil.copy(sample.path, tmp_path / "eyes" / sample.label / f"{sample.shot}.png")
    data = load_dataset(tmp_path / "eyes")
    monkeypatch.setenv("IRISLIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(source, "fingerprint", lambda: "a" * 32)
    return data


@pytest.fixture
def work(monkeypatch):
    """A function that says how many images were decoded and segmented since it was last called."""
    calls = []
    for module, name in ((work_on_files, "read_image"), (segmentation, "segment")):

        def counted(*arguments, name=name, function=getattr(module, name)):  # noqa: B008
            calls.append(name)
            return function(*arguments)

        monkeypatch.setattr(module, name, counted)

    def since_last():
        counts = Counter(calls)
        calls.clear()
        return counts["read_image"], counts["segment"]

    return since_last


def templates(data, method=None):
    return np.array(encode_all(data, [method or ArpSdh()])[0].templates)


def entries(tmp_path):
    return sorted((tmp_path / "cache" / "stages").glob("*/*"))


def test_each_image_is_decoded_and_segmented_once_and_then_not_at_all(data, work):
    methods = [ArpSdh(), ArpSdh(rings=6), ArpSdh(colour=True)]
    cold = encode_all(data, methods)
    assert work() == (6, 6)
    warm = encode_all(data, [*methods, ArpSdh(distance="euclidean")])
    eyes = segment_all(data)
    assert work() == (0, 0)
    image = work_on_files.read_image(data.samples["path"][4])
    eye = segmentation.segment(image)
    assert (eyes[4].pupil, eyes[4].limbus) == (eye.pupil, eye.limbus)
    assert np.array_equal(eyes[4].mask, eye.mask)
    for method, first, second in zip(methods, cold, warm, strict=False):
        assert np.array_equal(first.templates, second.templates)
        assert np.array_equal(second.templates[4], method.encode(image, eye))


def test_a_new_parameter_encodes_again_but_reuses_the_circles(data, work):
    templates(data)
    work()
    assert templates(data, ArpSdh(sectors=9)).shape == (6, 10 * 9 * 7)
    assert work() == (6, 0)


def test_an_image_replaced_after_loading_is_not_answered_from_the_cache(data):
    before = templates(data)
    target = data.samples["path"][0]
    status = target.stat()
    shutil.copy(data.samples["path"][1], target)
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert np.array_equal(templates(data)[0], before[1])
    assert evaluate(data, ArpSdh()).predictions["distance"].min() > 0


def test_an_image_replaced_while_it_is_read_is_not_filed_under_the_old_bytes(data, monkeypatch):
    first, other = data.samples["path"][[0, 5]]
    original, read_image = first.read_bytes(), work_on_files.read_image
    with monkeypatch.context() as patch:
        patch.setattr(
            work_on_files, "read_image", lambda path, _: read_image(shutil.copy(other, path))
        )
        mistaken = templates(data.subset([0]))
    first.write_bytes(original)
    assert not np.array_equal(templates(data.subset([0])), mistaken)


@pytest.mark.parametrize("damage", ["empty", "truncate", "flip", "swap"])
def test_a_damaged_entry_is_recomputed_and_repaired(data, work, tmp_path, damage):
    expected = templates(data)
    contents = [path.read_bytes() for path in entries(tmp_path)]
    for at, path in enumerate(entries(tmp_path)):
        content = contents[at]
        flipped = content[:-40] + bytes([content[-40] ^ 1]) + content[-39:]
        spoilt = {"empty": b"", "truncate": content[:-9], "flip": flipped, "swap": contents[at - 1]}
        path.write_bytes(spoilt[damage])
    work()
    assert np.array_equal(templates(data), expected)
    assert work() == (6, 6)
    templates(data)
    assert work() == (0, 0)


def test_an_interrupted_run_resumes(data, work, monkeypatch):
    monkeypatch.setattr(work_on_files, "_IMAGES_PER_TASK", 2)
    read_image = work_on_files.read_image

    def interrupted(path, _):
        if path == data.samples["path"][4]:
            raise KeyboardInterrupt
        return read_image(path)

    with monkeypatch.context() as patch, joblib.parallel_config(n_jobs=1):
        patch.setattr(work_on_files, "read_image", interrupted)
        with pytest.raises(KeyboardInterrupt):
            templates(data)
    work()
    templates(data)
    assert work() == (2, 2)


def test_runs_may_share_a_cache(data):
    methods = [ArpSdh(rings=rings) for rings in (4, 5, 4, 6)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda method: templates(data, method), methods))
    for method, expected in zip(methods, together, strict=True):
        assert np.array_equal(templates(data, method), expected)


def test_other_code_has_another_cache_and_edited_code_has_none(data, work, monkeypatch, tmp_path):
    templates(data)
    for fingerprint in ("b" * 32, None, None):
        work()
        monkeypatch.setattr(source, "fingerprint", lambda value=fingerprint: value)
        templates(data)
        assert work() == (6, 6)
    assert {path.parent.name for path in entries(tmp_path)} == {"a" * 32, "b" * 32}


def test_work_in_hand_when_the_source_is_edited_is_not_saved(data, monkeypatch, tmp_path):
    store = cache.Cache()
    store.put("key", {"value": 1})
    monkeypatch.setattr(source, "fingerprint", lambda: None)
    store.save()
    assert not entries(tmp_path)


def test_the_fingerprint_follows_the_source_as_it_was_imported(tmp_path):
    def start():
        spec = importlib.util.spec_from_file_location("copied", copy)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    (tmp_path / "_support").mkdir()
    copy = shutil.copy(source.__file__, tmp_path / "_support")
    code = tmp_path / "methods" / "some.py"
    code.parent.mkdir()
    code.write_bytes(b"SIGMA = 1")
    running = start()
    original = running.fingerprint()
    (tmp_path / "display").mkdir()
    (tmp_path / "display" / "chart.py").write_bytes(b"COLOUR = 1")
    assert start().fingerprint() == original
    code.write_bytes(b"SIGMA = 1.5")
    assert running.fingerprint() is None
    assert start().fingerprint() not in (None, original)
    code.write_bytes(b"SIGMA = 1")
    assert start().fingerprint() == original
    code.unlink()
    assert running.fingerprint() is None


def test_a_subclass_from_outside_is_neither_cached_nor_mistaken_for_its_parent(data):
    plain = templates(data)
    for factor in (2, 4):  # as when a notebook cell is edited and run again

        @dataclass(frozen=True)
        class Scaled(ArpSdh):
            def encode(self, image, eye, factor=factor):
                return factor * super().encode(image, eye)

        parent, child = encode_all(data, [ArpSdh(), Scaled()])
        assert np.array_equal(parent.templates, plain)
        assert np.array_equal(child.templates, factor * plain)


class Vandal:
    def encode(self, image, eye):
        if eye.pupil.x == self.refused:
            raise SegmentationError("too little iris")
        image[:], eye.mask[:] = 0, False
        return 1

    refused = enrol = None


def test_a_method_cannot_spoil_the_image_for_the_next(data, tmp_path):
    _, after = encode_all(data, [Vandal(), ArpSdh()])
    shutil.rmtree(tmp_path / "cache")
    assert np.array_equal(after.templates, templates(data))


def test_failures_are_named_and_stop_nothing(data, work):
    paths = data.samples["path"]
    paths[0].write_bytes(paths[0].read_bytes()[:300])
    Image.new("L", (240, 180), 128).save(paths[2])
    paths[5].unlink()
    method = Vandal()
    method.refused = segment_all(data)[3].pupil.x
    (encoded,) = encode_all(data, [method])
    assert encoded.templates == [None, 1, None, None, 1, None]
    assert encoded.failures.loc[0, "reason"].startswith("1/1.png cannot be read")
    assert encoded.failures.loc[3, "reason"] == "too little iris"
    result = evaluate(data, ArpSdh())
    assert (result.n, result.failure_to_acquire) == (6, 0.5)
    assert result.failures["id"].tolist() == data.samples["id"][[0, 2, 5]].tolist()


def test_a_method_that_does_not_suit_an_image_stops_the_run_and_names_it(data):
    path = data.samples["path"][1]
    with Image.open(path) as image:
        image.convert("L").save(path)
    with pytest.raises(ParameterError, match=f"{path.name}.*grey"):
        evaluate(data, ArpSdh(colour=True))


def test_an_unknown_profile_is_refused(data):
    with pytest.raises(ParameterError, match="choose from"):
        segment_all(data, "casia")


def test_a_folder_is_searched_for_masks_again_only_when_a_file_changes(data, tmp_path, monkeypatch):
    load_dataset(tmp_path / "eyes")
    with monkeypatch.context() as patch:
        patch.setattr("irislib.datasets.folders.read_image", None)
        assert len(load_dataset(tmp_path / "eyes")) == 6
    Image.fromarray(np.tri(64, dtype=bool)).save(data.samples["path"][0])
    assert len(load_dataset(tmp_path / "eyes")) == 5


def test_a_cache_that_cannot_be_written_costs_only_time(data, tmp_path):
    (tmp_path / "cache").write_bytes(b"a file, not a folder")
    with pytest.warns(UserWarning, match="IRISLIB_CACHE"):
        assert len(templates(data)) == 6


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")
def test_templates_are_hidden_from_other_users(data, tmp_path):
    templates(data)
    assert entries(tmp_path)[0].parent.stat().st_mode & 0o077 == 0


def test_only_long_unused_versions_are_pruned(data, tmp_path):
    folders = [
        tmp_path / "cache" / "stages" / name for name in ("a" * 32, "b" * 32, "mine", "c" * 32)
    ]
    for folder in folders:
        folder.mkdir(parents=True)
    for folder in folders[:3]:
        os.utime(folder, (0, 0))
    cache.Cache().prune()
    assert [folder.exists() for folder in folders] == [True, False, True, True]


def test_small_work_prints_nothing_and_keeps_its_order(capsys):
    assert list(parallel.run(abs, range(0, -50, -1), "Working")) == list(range(50))
    assert capsys.readouterr() == ("", "")


def test_the_multiprocessing_backend_gives_the_same_results(data, tmp_path):
    expected = evaluate(data, ArpSdh())
    shutil.rmtree(tmp_path / "cache")
    with joblib.parallel_config(backend="multiprocessing", n_jobs=2):
        result = evaluate(data, ArpSdh())
    pd.testing.assert_frame_equal(result.probes, expected.probes, check_exact=True)


def test_a_dask_cluster_gives_the_same_results(data, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")

    class Whereabouts(ArpSdh):
        def encode(self, image, eye):
            return os.getpid()

    monkeypatch.setattr(work_on_files, "_IMAGES_PER_TASK", 2)
    methods = [ArpSdh(), ArpSdh(rings=6, distance="euclidean")]
    expected = evaluate_many(data, methods)
    shutil.rmtree(tmp_path / "cache")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=str(tmp_path),
    )
    with cluster, distributed.Client(cluster), joblib.parallel_config(backend="dask"):
        results = evaluate_many(data, methods)
        assert os.getpid() not in templates(data, Whereabouts())
    for result, local in zip(results, expected, strict=True):
        pd.testing.assert_frame_equal(result.probes, local.probes, check_exact=True)
        pd.testing.assert_frame_equal(result.det(), local.det(), check_exact=True)
