"""The edits that notebooks 03, 04, 05, 07 and 10 invite, against sums that the tests do."""

import re

import nbformat
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import binomtest
from sklearn.naive_bayes import GaussianNB

import irislib
from irislib import ArpSdh, RunLength, evaluate
from irislib.course import load_variant
from irislib.evaluation import split
from irislib.files import read_csv
from irislib.papers.arp_sdh.misses import contests
from irislib.paths import NOTEBOOKS
from irislib.pipeline import encode_all


@pytest.fixture(scope="module")
def data():
    return irislib.load_dataset("synthetic")


@pytest.fixture(scope="module")
def run(shared_kernel):
    """Runs an edited notebook up to the cell that holds `until`, and returns its text."""

    def edited(number, folder, edits, until="## Exercises", **parameters):
        notebook = read(number)
        end = next(at for at, cell in enumerate(notebook.cells) if until in cell.source)
        del notebook.cells[end:]
        code = [cell for cell in notebook.cells if cell.cell_type == "code"]
        for old, new in edits.items():
            (cell,) = [cell for cell in code if old in cell.source]
            cell.source = cell.source.replace(old, new)
        for cell in code:
            if "save_variant(" in cell.source:
                cell.source = cell.source.replace('""', repr(str(folder / "mine.py")))
        nbformat.write(notebook, folder / "edited.ipynb")
        failure = shared_kernel.execute(folder / "edited.ipynb", folder / "ran.ipynb", parameters)
        assert failure is None
        return text_of(nbformat.read(folder / "ran.ipynb", as_version=4))

    return edited


def read(number):
    return nbformat.read(next(NOTEBOOKS.glob(f"{number}_*.ipynb")), as_version=4)


def text_of(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    texts = [each.get("data", {}).get("text/plain", each.get("text", "")) for each in outputs]
    return " ".join(" ".join(texts).split())


def assert_tells_the_change(text, right, right_before):
    gained, lost = (right & ~right_before).sum(), (right_before & ~right).sum()
    assert gained + lost
    p = binomtest(gained, gained + lost).pvalue
    told = rf"recognises {right.sum()} of 120 [^*]* gains {gained} and loses {lost}\. ([^(]*)\(p . "
    judgement, printed = re.search(told + r"([\d.]+)\)", text).groups()
    assert float(printed) == pytest.approx(max(p, 0.001), abs=5e-4)
    assert ("cannot say" if p >= 0.05 else "better" if gained > lost else "worse") in judgement


def by_hand(data, templates, classify):
    """Whether each image is named rightly by `classify(gallery, labels, probes)`."""
    templates, labels = np.array(templates, float), data.samples["label"].to_numpy(str)
    right = np.zeros(len(data), bool)
    for gallery, probes, _ in split(data):
        named = classify(templates[gallery], labels[gallery], templates[probes])
        right[probes] = named == labels[probes]
    return right


@pytest.mark.parametrize("number", ["03", "04", "05", "07"])
def test_unedited_a_notebook_equals_the_built_in_method(number):
    text = text_of(read(number))  # nbval holds the notebook to these outputs
    assert "equals the built-in" in text and "differs from the built-in" not in text


def test_rings_of_equal_area(run, data, tmp_path):
    formula = "np.sqrt(inner**2 + fractions * (outer**2 - inner**2))"
    text = run("03", tmp_path, {"inner + fractions * (outer - inner)": formula}, until="## Explore")

    method = ArpSdh(borders=lambda a, b, rings: np.linspace(a**2, b**2, rings + 1) ** 0.5)
    assert_tells_the_change(text, evaluate(data, method).correct, evaluate(data, ArpSdh()).correct)


def test_new_statistics_go_from_04_through_05_with_a_new_distance_and_classifier(
    run, data, tmp_path
):
    two = '"peak": p_d.max(axis=1), "mode": p_s.argmax(axis=1),'
    text = run("04", tmp_path, {'"mean": mean,': two})

    first = (tmp_path / "mine.py").rename(tmp_path / "first.py")
    method, before = load_variant(first), evaluate(data, ArpSdh()).correct
    assert method.fill is None  # so that it still suits any set
    templates = encode_all(data, [method])[0].templates
    stock = encode_all(data, [ArpSdh()])[0].templates
    ours = np.reshape(templates, (-1, 8))[:, 2:]
    np.testing.assert_allclose(ours, np.reshape(stock, (-1, 7))[:, 1:], rtol=1e-5, atol=1e-6)
    assert_tells_the_change(text, evaluate(data, method).correct, before)
    assert "1,440 numbers" in text

    edits = {
        "return gaps.sum(axis=1)": "return np.minimum(gaps, 0.3).sum(axis=1)",
        'make_pipeline(StandardScaler(), SVC(kernel="linear"))': "GaussianNB()",
        "from sklearn.svm import SVC": "from sklearn.naive_bayes import GaussianNB",
    }
    text = run("05", tmp_path, edits, variant=str(first), out=str(tmp_path / "out"))

    def capped(gallery, labels, probes):
        gaps = abs(probes[:, None] - gallery) / np.ptp(gallery, axis=0)
        return labels[gaps.clip(max=0.3).sum(axis=2).argmin(axis=1)]

    right = by_hand(data, templates, capped)
    bayes = by_hand(data, templates, lambda x, y, probes: GaussianNB().fit(x, y).predict(probes))
    assert_tells_the_change(text, right, before)
    assert_tells_the_change(text.partition("features of 20 eyes, GaussianNB()")[2], bayes, right)
    assert [path.stem for path in tmp_path.glob("out/predictions/*")] == ["synthetic-arp-sdh-yours"]
    first.unlink()
    assert np.array_equal(evaluate(data, load_variant(tmp_path / "mine.py")).correct, right)


def test_under_a_vote_the_explorer_still_shows_each_images_own_distance(data):
    method = ArpSdh(4, 3, scaling="none", k=3)
    result = evaluate(data, method)
    templates = encode_all(data, [method])[0].templates
    distances = cdist(templates, templates, "cityblock") + np.diag([np.inf] * len(data))
    labels = data.samples["label"].to_numpy()

    found = contests(data, method, result)

    assert any(contest.to_mate < contest.to_rival for contest in found)  # outvoted
    for probe, rival, mate, to_rival, to_mate, _ in found:
        assert labels[rival] == result.probes.loc[probe, "predicted"]
        assert distances[probe, mate] == distances[probe, labels == labels[probe]].min()
        assert [to_rival, to_mate] == pytest.approx(distances[probe, [rival, mate]], rel=1e-5)


def test_a_ninth_run_length_statistic_and_other_weights_on_one_block(run, data, tmp_path):
    edits = {
        '"LGRE": mean_over_runs(1 / i**2),': '"LGRE": mean_over_runs(1 / i**2), '
        '"runs": p.sum(axis=(1, 2)),',
        "return 2 / (1 + np.exp(mu * alpha.astype(float))) * (alpha < 0.95)": "return 1 - alpha",
    }
    text = run("07", tmp_path, edits, features=[1, 18], blocks=[1, 1])

    method = load_variant(tmp_path / "mine.py")
    assert (method.feature_names[17], method.block_weights(0.25, 5)) == ("runs 90°", 0.75)
    before = evaluate(data, RunLength([1], blocks=(1, 1))).correct
    assert_tells_the_change(text, evaluate(data, method).correct, before)


def test_your_name_reaches_the_table_for_a_paper(run, data, tmp_path):
    ten_eyes = data.samples.query("session == 1 and shot <= 2").head(20)
    ten_eyes[["path", "label"]].to_csv(tmp_path / "eyes.csv", index=False)
    edits = {'"dark blob"': '"U-Net v2/b"'}
    run("10", tmp_path, edits, datasets=[tmp_path / "eyes.csv"], out=tmp_path / "out")
    table = read_csv(tmp_path / "out" / "experiments" / "own-pipeline.csv")
    assert table["method"].str.contains("U-Net v2/b").sum() == 1
    assert len([*tmp_path.glob("out/scores/own-pipeline/*/genuine.txt")]) == len(table)
