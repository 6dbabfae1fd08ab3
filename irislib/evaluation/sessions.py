"""Experiments on why ARP + SDH fails from one session to the next."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from irislib._support.arrays import Floats
from irislib.datasets import Dataset
from irislib.evaluation.identification.engine import evaluate_templates
from irislib.evaluation.protocols import Fold, split
from irislib.methods.arp_sdh import ArpSdh
from irislib.methods.base import Method
from irislib.methods.normalised import NORMALISATIONS, Normalised
from irislib.methods.sdh import STATISTICS
from irislib.pipeline import measure
from irislib.pipeline.stages import encode_all
from irislib.segmentation import Quality

_METHOD = ArpSdh()
_HALF = _METHOD.sectors // 2  # sectors run anticlockwise from three o'clock, so the top is first
_REGIONS = {"whole": slice(None), "upper half": slice(_HALF), "lower half": slice(_HALF, None)}


def changes(data: Dataset) -> pd.DataFrame:
    """How the images of one eye differ between its two sessions.

    Returns
    -------
    DataFrame
        For each ``measure``, its median over eyes in the ``first`` and the ``second`` session, and
        the share of eyes in which it ``fell``, in per cent.
    """
    folds = split(data, "cross-session", digests=[])
    labels = data.samples["label"]
    probes = folds[0].probes
    gallery = folds[0].gallery[labels.iloc[folds[0].gallery].isin(labels.iloc[probes])]
    first, second = (_measures(data.subset(positions)) for positions in (gallery, probes))
    first, second = first.align(second, join="inner")
    table = {
        "first": first.median(),
        "second": second.median(),
        "fell": 100 * (second < first).mean(),
    }
    return pd.DataFrame(table).rename_axis("measure").reset_index()


def ablations(data: Dataset) -> pd.DataFrame:
    """Rank-1 accuracy of ARP + SDH with parts taken away, and with the light normalised.

    Returns
    -------
    DataFrame
        A row for each ``normalisation``, ``region`` and ``statistic`` tried. ``same_session`` is
        the first fold of a k-fold on the first session. ``cross_session``, with its 95% interval
        ``low`` to ``high``, probes the second. All are in per cent.
    """
    across = split(data, "cross-session")
    enrolled = np.unique(np.concatenate([fold.gallery for fold in across]))
    first_session = data.subset(enrolled)
    within = []
    if first_session.samples["label"].duplicated().any():
        fold = split(first_session)[0]
        within = [Fold(enrolled[fold.gallery], enrolled[fold.probes])]
    methods: list[Method] = [_METHOD, *(Normalised(_METHOD, how) for how in NORMALISATIONS)]
    rows = []
    for how, encoded in zip(("none", *NORMALISATIONS), encode_all(data, methods), strict=True):
        parts = [(region, "all") for region in _REGIONS]
        parts += [("whole", statistic) for statistic in STATISTICS if how == "none"]
        for region, statistic in parts:
            templates = _part(encoded.templates, region, statistic)
            same = evaluate_templates(data, _METHOD, templates, within).crr if within else np.nan
            cross = evaluate_templates(data, _METHOD, templates, across)
            rates = 100 * np.array([same, cross.crr, *cross.interval])
            rows.append((how, region, statistic, *rates))
    columns = [
        "normalisation",
        "region",
        "statistic",
        "same_session",
        "cross_session",
        "low",
        "high",
    ]
    return pd.DataFrame(rows, columns=columns)


def _part(templates: Sequence[Floats | None], region: str, statistic: str) -> list[Floats | None]:
    shape = _METHOD.rings - 2, _METHOD.sectors, len(STATISTICS)
    kept = slice(None) if statistic == "all" else STATISTICS.index(statistic)
    chosen = np.arange(np.prod(shape)).reshape(shape)[:, _REGIONS[region], kept].ravel()
    return [None if template is None else template[chosen] for template in templates]


def _measures(data: Dataset) -> pd.DataFrame:
    """Each eye's median brightness, contrast and quality over its images."""
    measures = measure(data)[list(Quality._fields)].rename(columns={"exposure": "brightness"})
    return measures.groupby(data.samples["label"]).median().dropna()
