"""Seeded sequences of what a user does with a folder of images, in a git repository.

After each action every figure equals that of a fresh computation, or there is a stop that names
the cause. No file of the user's is lost, and git lists no eye.
"""

import random
import shutil
import subprocess
from io import BytesIO

import pandas as pd
import pytest
from PIL import Image

import irislib
from irislib import DatasetError, Distances, Eye, IrisCode, load_dataset, measure, verify
from irislib.course import reviewer
from irislib.datasets import render
from irislib.files import atomic_write, file_digest, files_below

pytestmark = [
    pytest.mark.usefixtures("undrawn", "one_thread"),
    pytest.mark.skipif(not shutil.which("git"), reason="git is not on the PATH"),
    pytest.mark.filterwarnings("ignore:Your edited", "ignore:No correction"),
]


SEARCHED = {}
FRESH = {}  # by the edited radii, since every study has the same six images


def distances(data, segmenter=None):
    """Each pair's distance, by the two files' bytes."""
    digest = dict(zip(data.samples["id"], data.digests, strict=True))
    scores = verify(data, IrisCode(), segmenter=segmenter).scores[["a", "b", "distance"]]
    return {frozenset([digest[a], digest[b]]): value for a, b, value in scores.to_numpy()}


class Study:
    """The user's actions, and a plain model of what should hold after them."""

    def __init__(self, root, seed):
        self.root, self.chance, self.count = root, random.Random(seed), 0
        self.eyes, self.out = root / "study" / "eyes", root / "study" / "out"
        for person, shot in [(person, shot) for person in (1, 2) for shot in (1, 2, 3)]:
            Image.fromarray(render(person, shot)[0]).save(png := BytesIO(), "PNG")
            atomic_write(self.eyes / str(person) / f"{shot}.png", png.getvalue())
        self.images = {file_digest(path) for path in self.eyes.rglob("*.png")}
        self.kept, self.corrected = set(self.images), {}
        self.measure()

    def new_name(self):
        self.count += 1
        return str(10 + self.count)

    def measure(self):
        data = load_dataset(self.eyes)
        measure(data, self.out, ["overlays", "strips"])
        self.listed, self.edited = self.contents(), {}

    def contents(self):
        """Each image's digest, by its path from the output folder's parent."""
        return {p.relative_to(self.out.parent): file_digest(p) for p in self.eyes.rglob("*.png")}

    def edit(self):
        table = pd.read_csv(self.out / "measures.csv")
        row = self.chance.randrange(len(table))
        table.loc[row, "pupil_radius"] = radius = round(table["pupil_radius"][row]) + 2
        self.kept.discard(file_digest(self.out / "measures.csv"))  # the user overwrites it
        table.to_csv(self.out / "measures.csv", index=False)
        self.kept.add(file_digest(self.out / "measures.csv"))
        (digest,) = (each for each in self.images if each[:16] in table["image"][row])
        self.edited[digest] = radius

    def rename_set(self):
        self.eyes = self.eyes.rename(self.eyes.with_name(f"eyes{self.new_name()}"))

    def rename_overlays(self):
        if (self.out / "overlays").exists():
            (self.out / "overlays").rename(self.out / f"seen{self.new_name()}")

    def move(self):
        study = self.out.parent.rename(self.root / f"study{self.new_name()}")
        self.eyes, self.out = study / self.eyes.name, study / "out"

    def swap(self):
        a, b = self.chance.sample(sorted((self.eyes / self.chance.choice("12")).iterdir()), 2)
        first = a.read_bytes()
        b.replace(a)
        b.write_bytes(first)

    def correct(self):
        data = load_dataset(self.eyes, corrections=self.chance.random() < 0.5)
        at = self.chance.randrange(len(data))
        shown = reviewer.Reviewer(data, irislib.pipeline.segment_all(data))
        shown.search.value = data.samples["id"][at]
        radius = round(shown.sliders["pupil_radius"].value) + 2
        shown.sliders["pupil_radius"].value = self.corrected[data.digests[at]] = radius
        shown.buttons["Accept"].click()

    def export(self):
        data = load_dataset(self.eyes, corrections=True)
        check = verify(data, IrisCode())
        again = verify(data, Distances(check.export(self.out / "scores")))
        assert list(again.scores["distance"]) == pytest.approx(list(check.scores["distance"]))

    def fresh(self, radii):
        """The distances from a segmenter that knows only pixels, and reads no record."""
        edits = frozenset(radii.items())
        if edits in FRESH:
            return FRESH[edits]
        data = load_dataset(self.eyes)
        radii = {data.image(at).tobytes(): radii.get(key) for at, key in enumerate(data.digests)}

        def segmenter(image):
            if (key := image.tobytes()) not in SEARCHED:
                SEARCHED[key] = irislib.segment(image)
            eye = SEARCHED[key]
            if not radii[key]:
                return eye
            pupil = eye.pupil._replace(radius=radii[key])
            return Eye(pupil, eye.limbus, None, [(1, 0), eye.squeezes[1]])

        return FRESH.setdefault(edits, distances(data, segmenter))

    def check(self):
        corrected = load_dataset(self.eyes, corrections=True)
        assert distances(corrected) == pytest.approx(self.fresh(self.corrected), abs=0.004)
        if any(self.listed.get(name, digest) != digest for name, digest in self.contents().items()):
            with pytest.raises(DatasetError, match="circles of other pictures"):
                load_dataset(self.out / "measures.csv")
        else:
            listed = load_dataset(self.out / "measures.csv")
            assert distances(listed) == pytest.approx(self.fresh(self.edited), abs=0.004)

        assert self.kept <= set(map(file_digest, files_below(self.root).values()))
        command = ["git", "ls-files", "--others", "--exclude-standard", "*.png"]
        shown = subprocess.check_output(command, cwd=self.root, text=True).split()
        assert {self.root / name for name in shown} == set(self.eyes.rglob("*.png"))


ACTIONS = ["measure", "edit", "rename_set", "rename_overlays", "move", "swap", "correct", "export"]


@pytest.mark.parametrize("seed", range(2))
def test_a_result_stays_what_was_measured(seed, tmp_path, monkeypatch):
    monkeypatch.setenv("IRISLIB_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(reviewer, "GLANCE_SECONDS", 0)
    subprocess.run(["git", "init", "--quiet", tmp_path / "repository"], check=True)
    study = Study(tmp_path / "repository", seed)
    for action in study.chance.sample(ACTIONS * 2, 2 * len(ACTIONS)):
        print(action)
        getattr(study, action)()
        study.check()
