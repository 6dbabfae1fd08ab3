"""How far each choice that the ARP + SDH paper leaves open moves its recognition rate."""

import pandas as pd

from irislib import paths
from irislib.datasets import Dataset
from irislib.evaluation.engine import evaluate_many
from irislib.files import read_csv
from irislib.methods.arp_sdh import ArpSdh

FILE = "experiments/arp-sdh-open-points.csv"
"""Where a run keeps the measurements."""

READINGS = {
    "our defaults": ArpSdh(),
    "z-score scaling": ArpSdh(scaling="z-score"),
    "no scaling": ArpSdh(scaling="none"),
    "Euclidean, min-max scaling": ArpSdh(distance="euclidean"),
    "Euclidean, z-score scaling": ArpSdh(distance="euclidean", scaling="z-score"),
    "Euclidean, no scaling": ArpSdh(distance="euclidean", scaling="none"),
    "K = 3": ArpSdh(k=3),
    "K = 5": ArpSdh(k=5),
    "rings from ρ = 0": ArpSdh(span="disc"),
    "rings about the limbus's centre": ArpSdh(centre="limbus"),
    "Cartesian neighbours": ArpSdh(neighbours="cartesian"),
    "mean rounded down": ArpSdh(rounding="down"),
    "homogeneity up to j = 3": ArpSdh(homogeneity_limit=3),
    "highlights not filled": ArpSdh(fill=False),
    "grey from luminance": ArpSdh(grey="luminance"),
    "grey from the red channel": ArpSdh(grey="red"),
}
"""Grey, 12 × 18, and the defaults in everything that the name does not mention."""


def measure(data: Dataset) -> pd.DataFrame:
    """Run the k-fold under each of `READINGS`.

    Returns
    -------
    DataFrame
        ``dataset`` and ``reading``; CRR in percent as ``measured``, ``low``, ``high`` and ``n``;
        and against the defaults, the ``change`` in points and McNemar's ``p``.
    """
    results = evaluate_many(data, READINGS.values())
    default = results[0]
    return pd.DataFrame(
        {
            "dataset": data.name,
            "reading": reading,
            "measured": round(100 * result.crr, 2),
            "low": round(100 * result.interval[0], 2),
            "high": round(100 * result.interval[1], 2),
            "n": result.n,
            "change": round(100 * (result.crr - default.crr), 2),
            "p": round(result.mcnemar(default).p_value, 4),
        }
        for reading, result in zip(READINGS, results, strict=True)
    )


def recorded() -> pd.DataFrame | None:
    """The reference run's measurements on the real images, if there are any."""
    path = paths.REFERENCE / FILE
    return read_csv(path) if path.is_file() else None
