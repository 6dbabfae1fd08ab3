"""Say what a data set holds, and how its files were grouped."""

import pandas as pd

from irislib.datasets.dataset import Dataset, some
from irislib.datasets.known import KNOWN, load_known, stored_samples

_CLASSES_SHOWN = 5


def caveat(data: Dataset) -> str:
    """``incomplete``, ``unverified copy``, both, or nothing: what to note beside its results."""
    if not data.known:
        return ""
    flaws = {"incomplete": not data.whole, "unverified copy": not data.verified}
    return ", ".join(flaw for flaw, holds in flaws.items() if holds)


def grouping(data: Dataset) -> pd.DataFrame:
    """A row for each class: its label, how many images and sessions it has, and the first ids."""
    classes = data.samples.groupby("label", sort=False)
    return classes.agg(
        images=("id", "size"), sessions=("session", "nunique"), ids=("id", some)
    ).reset_index()


def findings(data: Dataset) -> list[str]:
    """Whatever about the set a reader of its results should know, a sentence each."""
    notes = []
    if data.known:
        known = KNOWN[data.known]
        notes += [known.note, known.shortfall(data)]
        if unverified := known.unverified(data):
            notes.append(f"Unverified copy: no recorded checksum matches {some(unverified)}.")
    sizes = data.samples.label.value_counts(sort=False)
    if lone := list(sizes.index[sizes == 1]):
        notes.append(f"Classes with one image, enrolled but never probed: {some(lone)}.")
    if twins := data.identical_files():
        listed = some((" = ".join(group) for group in twins), limit=10)
        notes.append(f"Identical files, which never serve as each other's match: {listed}.")
    if "corrected" in data.samples:
        ids = data.samples.id[data.samples.corrected]
        notes.append(f"Corrections applied: {len(ids)}, to {some(ids)}.")
    if data.ranges:
        whites = " or ".join(map(str, data.ranges))
        notes.append(f"In files of more than 8 bits, white is {whites}.")
    if data.ignored:
        notes.append(f"Files that are not among its images: {some(data.ignored)}.")
    return [note for note in notes if note]


def describe(data: Dataset) -> str:
    """A few lines on the set's size, its grouping and its `findings`."""
    classes = grouping(data)
    fewest = classes.images.min()
    most = classes.images.max()
    sizes = most if fewest == most else f"{fewest} to {most}"
    lines = [f"{data.name}: {len(data)} images in {len(classes)} classes of {sizes}"]
    if not data.known and data.name != "synthetic":
        people = len({*data.samples.person} - {""})
        sessions = data.samples.session.nunique()
        how = f"grouped by {data.layout or 'the listed labels'}"
        if people > 1:
            how += f"; {people} people"
        if sessions > 1:
            how += f"; {sessions} sessions"
        lines.append(how)
        shown = classes.head(_CLASSES_SHOWN)
        lines += [f"class {row.label}: {row.ids}" for row in shown.itertuples()]
        if rest := len(classes) - len(shown):
            lines.append(f"and {rest} more classes")
    return "\n  ".join([*lines, *findings(data)])


def catalogue() -> pd.DataFrame:
    """A row for each known set: its state on this machine, its owners, and how to get the rest."""
    rows = []
    for name, known in KNOWN.items():
        row = {
            "name": name,
            "images": 0,
            "state": "absent",
            "credit": known.credit,
            "how to get it": known.how_to_get,
            "note": known.note,
        }
        if stored_samples(known):
            data = load_known(known, known.folder)
            row |= {"images": len(data), "state": caveat(data) or "whole, verified"}
            if data.whole:
                row |= {"how to get it": ""}
        rows.append(row)
    return pd.DataFrame(rows)
