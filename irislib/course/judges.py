"""How each exercise is judged. It is kept here so that no notebook gives an answer away."""

import re
from collections.abc import Callable
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, Context
from itertools import product
from math import comb
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from irislib.datasets import Dataset, render
from irislib.evaluation import evaluate, robustness, split
from irislib.matching.audit import audit
from irislib.methods.arp_sdh import ArpSdh
from irislib.methods.run_length import RunLength
from irislib.segmentation import Eye, quality

Judge = Callable[..., Any]


def close(answer: Any, right: float) -> bool:
    """Whether a number is right, or is the right one rounded or cut to two figures or more."""
    if isinstance(answer, str | bool):
        return False
    given = float(np.asarray(answer).item())
    if np.isclose(given, right, rtol=2e-3, atol=1e-12):
        return True
    ways = product((2, 3), (ROUND_HALF_EVEN, ROUND_DOWN))
    shortened = [
        float(Context(figures, how).create_decimal(f"{right:.12g}")) for figures, how in ways
    ]
    return bool(np.isclose(given, shortened, rtol=1e-9, atol=0).any())


def is_right(judge: Judge | float, answer: Any, *context: Any) -> bool:
    """`judge` is a count, which must be exact; another number; or a function that decides."""
    if callable(judge):
        return bool(np.all(judge(answer, *context)))
    if isinstance(judge, int):
        return bool(np.ndim(answer) == 0 and answer == judge)
    return close(answer, judge)


def _moves_like_rubber(moved: Judge) -> list[bool]:
    cases = [(0.65, 0.3, 0.6, 0.8), (1, 0.2, 0.5, 1), (0.4, 0.4, 0.25, 0.25), (0.4, 0.2, 0.4, 0.55)]
    return [close(moved(*case), right) for *case, right in cases]


def _genuine_pairs(answer: Any, data: Dataset) -> Any:
    return is_right(sum(comb(n, 2) for n in data.samples["label"].value_counts()), answer)


def _ignores_the_lamp(normalise: Judge) -> bool:
    picture = np.random.default_rng(0).random((30, 40))
    lamps = [(0.5, 0), (1, 0.2), (0.3, 0.4)]
    others = picture[::-1], picture**2, picture + np.linspace(0, 1, 40)
    plain = normalise(picture)
    same = all(np.allclose(normalise(a * picture + b), plain, atol=1e-4) for a, b in lamps)
    return same and not any(np.allclose(normalise(other), plain) for other in others)


def _finds_the_first_peak(first_peak: Judge) -> list[bool]:
    cases = [
        ([1, 3, 2, 6, 8, 5, 2, 30, 4], 5, 4),
        ([1, 3, 2, 6, 8, 5, 2, 30, 4], 2, 1),
        ([0, 6, 1, 9, 2], 5, 1),
        ([5, 1, 0, 0, 0, 2, 6, 7, 9, 3, 12, 0], 5, 8),
        ([1, 7, 7, 2, 9, 1], 4, 1),
    ]
    return [first_peak(np.array(values), limit) == right for values, limit, right in cases]


def _hidden_share(answer: Any, image: Any, eye: Eye) -> bool:
    return bool(abs(1 - answer - quality(image, eye).usable_area) < 0.008)


def _ignores_turns(distance: Judge) -> list[bool]:
    rng = np.random.default_rng(0)
    verdicts = []
    for wedges, turn in ((18, 5), (18, 0), (7, 6), (24, 21)):
        table, noise = rng.random((4, wedges)), rng.normal(0, 0.02, (4, wedges))
        turned = np.roll(table + noise, turn, axis=1)
        verdicts.append(close(distance(table, turned), abs(noise).mean()))
    return verdicts


def _rebuilds_contrast(rebuild: Judge, statistics: pd.DataFrame) -> bool:
    hidden = statistics.drop(columns="contrast")
    return np.allclose(rebuild(hidden), statistics["contrast"], atol=0.01)


def _furthest(furthest: Judge) -> list[bool]:
    return [close(furthest(n), (n - 1) ** 0.5) for n in range(2, 12)]


def _beats_the_default(method: RunLength, data: Dataset) -> bool:
    to_beat, hits = evaluate(data, RunLength()), evaluate(data, method).hits
    changed = method != RunLength() and len(list(method.features)) <= 4
    return changed and hits >= min(to_beat.hits + 1, to_beat.n)


def _beats_guessing(method: Any, data: Dataset) -> bool:
    return evaluate(data, method).interval[0] > 0.5


def _accepts_its_share(threshold_for: Judge) -> list[bool]:
    distances = np.random.default_rng(0).normal(0.45, 0.02, 1050)
    cases = {0.001: 1, 0.01: 10, 0.035: 36}
    return [np.sum(distances <= threshold_for(distances, fmr)) == n for fmr, n in cases.items()]


def _mists(mist: Judge, level: int) -> bool:
    image, eye = render(1, 1)
    misted = mist(image, eye, level)
    right = image + (255 - image) * (level / 100)
    return misted.dtype == np.uint8 and np.allclose(misted, right, atol=1.01)


def _survives_a_tilt(method: Any, data: Dataset) -> Any:
    tilt = {"rotation": robustness.DISTURBANCES["rotation"]}
    return robustness.curves(data, {"": method}, disturbances=tilt)["rank1"] >= 90


def _drops_only_slips(mend: Judge, data: Dataset) -> bool:
    slips = audit(data).query("kind in ['misfiled', 'copy']")["id"]
    return set(mend(data).samples["id"]) == set(data.samples["id"]) - set(slips)


def _reads_the_names(pattern: str) -> list[bool]:
    verdicts = []
    for person, side, session, shot in product(("031", "7"), ("left", "right"), (2, 11), (4, 12)):
        found = re.search(pattern, f"P{person}-{side}-visit{session}-{shot:02}.tif", re.IGNORECASE)
        read = found and (found["person"].lstrip("P"), found["side"], int(found["shot"]))
        visit = found and found["session"].removeprefix("visit")
        verdicts.append((read, visit) == ((person, side, shot), str(session)))
    return verdicts


def _enrols_one_image(make_folds: Judge, data: Dataset) -> list[bool]:
    verdicts = []
    for each in (data, data.subset(data.samples.index % 5 != 1)):
        firsts = set(each.samples.drop_duplicates("label").index)
        found = [(set(fold.gallery), set(fold.probes)) for fold in split(each, make_folds(each))]
        verdicts.append(found == [(firsts, set(each.samples.index) - firsts)])
    return verdicts


def _top_three(share: Judge) -> list[bool]:
    cases = {0.5: [1, 1, 2, 3, 4, 4, 9, np.inf], 0.8: [3, 3, 2, 1, np.inf]}
    return [close(share(pd.Series(ranks)), right) for right, ranks in cases.items()]


def _adds_dissimilarity(statistics: Judge) -> bool:
    p_s, p_d = np.random.default_rng(0).dirichlet(np.ones(511), (2, 5))
    table = statistics(p_s, p_d)
    right = p_d @ np.abs(np.arange(-255, 256))
    return len(table) >= 8 and np.allclose(table["dissimilarity"], right)


EXERCISES: dict[str, tuple[Judge | float, str]] = {
    "00.1": (_moves_like_rubber, "First find how far across the ring the freckle lies."),
    "00.2": (1 - 0.999**500, "What is the chance that every comparison rejects?"),
    "01.1": (_genuine_pairs, "Count each class's pairs on its own, and each pair once."),
    "01.2": (_ignores_the_lamp, "Brightness shifts the mean, and contrast scales the spread."),
    "02.1": (30000 / 1281, "Count the centres of both passes; the radii cancel."),
    "02.2": (_finds_the_first_peak, "The first value above the threshold may still be rising."),
    "02.3": (_hidden_share, "The ring is inside the limbus and outside the pupil."),
    "03.1": (29 / 11, "Find both rings' inner and outer radii first."),
    "03.2": (_ignores_turns, "np.roll(b, shift, axis=1) turns an eye by `shift` wedges."),
    "03.3": (
        lambda answer, data: close(answer, evaluate(data, ArpSdh(centre="limbus")).crr),
        "irislib.evaluate(data, method) has a .crr; help(irislib.ArpSdh) lists the parameters.",
    ),
    "04.1": (0.6, "Write down the four differences, then average 1 / (1 + j²)."),
    "04.2": (_rebuilds_contrast, "Look for two formulas that differ only by a sign."),
    "04.3": (4 * 18 * 3 * 7, "Not every ring is kept."),
    "04.4": (_adds_dissimilarity, 'Keep the seven, and add "dissimilarity". Start from contrast.'),
    "05.1": (100 / 240, "It is in percent. What are a column's mistakes divided by?"),
    "05.2": (_top_three, "Compare the ranks with 3, and take the mean."),
    "05.3": (
        lambda gaps: len(gaps) == 20 and np.linalg.norm(gaps) < 0.9 < np.linalg.norm(gaps, 1),
        "Try many small gaps.",
    ),
    "06.1": (48, "It is a whole number."),
    "06.2": (5, "wilson gives fractions, and the table percentages."),
    "06.3": (381, "Try wilson(n, n) for growing n."),
    "06b.1": (100**2 / (100**2 + 3 * 10**2), "Square each gap before you add them."),
    "07.1": (1.75, "Divide by the number of runs, not of pixels."),
    "07.2": (_furthest, "The extreme case has every value equal but one."),
    "07.3": (_beats_the_default, "Try other features, or another spread."),
    "07b.1": (440, "For each n, round each rate to whole hits and back again."),
    "07b.2": (1 - bdtrc(4, 450, 0.03) ** 120, "What is the chance that no pair does?"),
    "07c.1": (4 / 6, "A stranger's distance holds the mean's own variance too."),
    "08.1": (1 - 0.9999**10_000, "What is the chance that all of them reject?"),
    "08.2": (20 / 512, "Only the disagreements matter, and either method could win."),
    "08.3": (_beats_guessing, "One histogram of the whole strip forgets where each pattern was."),
    "08b.1": (0.03 * 2**0.5, "It is σ², not σ, that goes as one over the coins."),
    "08b.2": (_accepts_its_share, "Sort them, and count how many the rate allows."),
    "08c.1": (
        lambda mist: [_mists(mist, level) for level in (15, 40)],
        "Use `level`, and work in floats, since uint8 wraps round. Convert at the end.",
    ),
    "08c.2": (_survives_a_tilt, "How far does the search over rotations reach?"),
    "09.1": (_reads_the_names, "Any of the numbers may have one digit or several."),
    "09.2": (_drops_only_slips, "irislib.audit(images) has the columns kind and id."),
    "10.1": (_enrols_one_image, "pandas' duplicated() marks every row of a label but its first."),
    "10.2": (1415, "n eyes make n(n − 1)/2 pairs."),
    "10b.1": (1 - 0.9**2, "A pair stays only if both of its images do."),
    "10b.2": (100 / 800, "Both the errors and the pairs become fewer."),
}
"""Each exercise's right answer, or a judge that takes the answer and any context; and its hint."""
