"""Write scores in the formats of pyeer and bob.measure."""

from collections.abc import Iterable
from urllib.parse import quote

import numpy as np
import pandas as pd

from irislib.datasets.pair_lists import REJECTED
from irislib.evaluation.scores import Pairs
from irislib.output import Output


def write_scores(output: Output, images: pd.DataFrame, parts: Iterable[Pairs]) -> None:
    """Write the pairs part by part, so that they need never all be in memory."""
    # Spaces part a line's fields, so an id must hold none.
    ids = np.array([quote(name, errors="replace") for name in images["id"]], object)
    eyes = images["eye"].to_numpy()
    with (
        output.open("genuine.txt") as genuine_file,
        output.open("impostor.txt") as impostor_file,
        output.open("bob.txt") as bob_file,
    ):
        for a, b, distances, _ in parts:
            genuine = eyes[a] == eyes[b]
            scores = -distances.clip(max=REJECTED)
            rows = zip(ids[a], ids[b], map(repr, scores.tolist()), genuine.tolist(), strict=True)
            for one, other, score, same in rows:
                pyeer_file = genuine_file if same else impostor_file
                pyeer_file.write(f"{one} {other} {score}\n".encode())
                bob_file.write(f"{1 if same else -1} {score} # {one} {other}\n".encode())
