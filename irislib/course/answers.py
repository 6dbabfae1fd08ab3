"""The exercises' right answers. They are kept here so that no notebook gives one away."""

import re
from collections.abc import Callable
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, Context
from itertools import product
from math import comb, isclose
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

Function = Callable[..., Any]


def close(answer: Any, right: float) -> bool:
    """Whether a number is right, or is the right one rounded or cut to two figures or more."""
    if isinstance(answer, str | bool):
        return False
    given = float(np.asarray(answer).item())
    if np.isclose(given, right, rtol=2e-3, atol=1e-12):
        return True
    digits = f"{right:.12g}"  # without a float's own error, which would spoil the cutting
    for figures, rounding in product((2, 3), (ROUND_HALF_EVEN, ROUND_DOWN)):
        if isclose(given, Context(figures, rounding).create_decimal(digits)):
            return True
    return False


def is_right(right: Function | float, answer: Any, *context: Any) -> bool:
    """`right` is a count, which must be exact; another number; or a test of the answer."""
    if callable(right):
        return bool(np.all(right(answer, *context)))
    if isinstance(right, int):
        return bool(np.ndim(answer) == 0 and answer == right)
    return close(answer, right)


def _moves_like_rubber(moved: Function) -> list[bool]:
    # The freckle's radius, the pupil's before and after, and the freckle's after.
    cases = [(0.65, 0.3, 0.6, 0.8), (1, 0.2, 0.5, 1), (0.4, 0.4, 0.25, 0.25), (0.4, 0.2, 0.4, 0.55)]
    return [close(moved(*case), right) for *case, right in cases]


def _genuine_pairs(answer: Any, data: Dataset) -> Any:
    return is_right(sum(comb(n, 2) for n in data.samples["label"].value_counts()), answer)


def _ignores_the_lamp(normalise: Function) -> bool:
    picture = np.random.default_rng(0).random((30, 40))
    plain = normalise(picture)
    for gain, offset in [(0.5, 0), (1, 0.2), (0.3, 0.4)]:
        if not np.allclose(normalise(gain * picture + offset), plain, atol=1e-4):
            return False
    # It must still tell these from the picture.
    others = [picture[::-1], picture**2, picture + np.linspace(0, 1, 40)]
    return not any(np.allclose(normalise(other), plain) for other in others)


def _finds_the_first_peak(first_peak: Function) -> list[bool]:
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


def _ignores_turns(distance: Function) -> list[bool]:
    rng = np.random.default_rng(0)
    verdicts = []
    for wedges, turn in ((18, 5), (18, 0), (7, 6), (24, 21)):
        table = rng.random((4, wedges))
        noise = rng.normal(0, 0.02, (4, wedges))
        turned = np.roll(table + noise, turn, axis=1)
        verdicts.append(close(distance(table, turned), abs(noise).mean()))
    return verdicts


def _rebuilds_contrast(rebuild: Function, statistics: pd.DataFrame) -> bool:
    hidden = statistics.drop(columns="contrast")
    return np.allclose(rebuild(hidden), statistics["contrast"], atol=0.01)


def _furthest(furthest: Function) -> list[bool]:
    return [close(furthest(n), (n - 1) ** 0.5) for n in range(2, 12)]


def _beats_the_default(method: RunLength, data: Dataset) -> bool:
    default = RunLength()
    to_beat = evaluate(data, default)
    needed = min(to_beat.hits + 1, to_beat.n)  # a perfect score can only be equalled
    hits = evaluate(data, method).hits
    return hits >= needed and method != default and len(list(method.features)) <= 4


def _beats_guessing(method: Any, data: Dataset) -> bool:
    return evaluate(data, method).interval[0] > 0.5


def _accepts_its_share(threshold_for: Function) -> list[bool]:
    distances = np.random.default_rng(0).normal(0.45, 0.02, 1050)
    cases = {0.001: 1, 0.01: 10, 0.035: 36}
    return [np.sum(distances <= threshold_for(distances, fmr)) == n for fmr, n in cases.items()]


def _mists(mist: Function) -> bool:
    image, eye = render(1, 1)
    for level in (15, 40):
        misted = mist(image, eye, level)
        right = image + (255 - image) * (level / 100)
        if misted.dtype != np.uint8 or not np.allclose(misted, right, atol=1.01):
            return False
    return True


def _survives_a_tilt(method: Any, data: Dataset) -> Any:
    tilt = {"rotation": robustness.DISTURBANCES["rotation"]}
    return robustness.curves(data, {"": method}, disturbances=tilt)["rank1"] >= 90


def _drops_only_misfiled_and_copies(mend: Function, data: Dataset) -> bool:
    doubted = audit(data).query("kind in ['misfiled', 'copy']")["id"]
    return set(mend(data).samples["id"]) == set(data.samples["id"]) - set(doubted)


def _reads_the_names(pattern: str) -> bool:
    cases = product(("031", "7"), ("left", "right"), ("2", "11"), (4, 12))
    for person, side, session, shot in cases:
        found = re.search(pattern, f"P{person}-{side}-visit{session}-{shot:02}.tif", re.IGNORECASE)
        if not found:
            return False
        # A group may take in the letters before its number.
        read_person = found["person"].lstrip("P")
        read_session = found["session"].removeprefix("visit")
        read = (read_person, found["side"], read_session, int(found["shot"]))
        if read != (person, side, session, shot):
            return False
    return True


def _enrols_one_image(make_folds: Function, data: Dataset) -> list[bool]:
    verdicts = []
    ragged = data.subset(data.samples.index % 5 != 1)  # in which some eyes lack their first shot
    for each in (data, ragged):
        firsts = set(each.samples.drop_duplicates("label").index)
        found = [(set(fold.gallery), set(fold.probes)) for fold in split(each, make_folds(each))]
        verdicts.append(found == [(firsts, set(each.samples.index) - firsts)])
    return verdicts


def _top_three(share: Function) -> list[bool]:
    cases = {0.5: [1, 1, 2, 3, 4, 4, 9, np.inf], 0.8: [3, 3, 2, 1, np.inf]}
    return [close(share(pd.Series(ranks)), right) for right, ranks in cases.items()]


def _adds_dissimilarity(statistics: Function) -> bool:
    p_s, p_d = np.random.default_rng(0).dirichlet(np.ones(511), (2, 5))
    table = statistics(p_s, p_d)
    right = p_d @ np.abs(np.arange(-255, 256))
    return len(table) >= 8 and np.allclose(table["dissimilarity"], right)


EXERCISES: dict[str, tuple[Function | float, str]] = {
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
        _mists,
        "Use `level`, and work in floats, since uint8 wraps round. Convert at the end.",
    ),
    "08c.2": (_survives_a_tilt, "How far does the search over rotations reach?"),
    "09.1": (_reads_the_names, "Any of the numbers may have one digit or several."),
    "09.2": (_drops_only_misfiled_and_copies, "irislib.audit(images) has the columns kind and id."),
    "10.1": (_enrols_one_image, "pandas' duplicated() marks every row of a label but its first."),
    "10.2": (1415, "n eyes make n(n − 1)/2 pairs."),
    "10b.1": (1 - 0.9**2, "A pair stays only if both of its images do."),
    "10b.2": (100 / 800, "Both the errors and the pairs become fewer."),
}
"""Each exercise's right answer, or a test that takes the answer and any context; and its hint."""
