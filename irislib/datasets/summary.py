"""Say what a data set holds, and how its files were grouped."""

import pandas as pd

from irislib.datasets.dataset import Dataset, some
from irislib.datasets.known import KNOWN, load_known, present

_CLASSES_SHOWN = 5


def caveat(data: Dataset) -> str:
    """``incomplete``, ``unverified copy``, both, or nothing: what to note beside its results."""
    flaws = {"incomplete": not data.whole, "unverified copy": not data.verified}
    return ", ".join(flaw for flaw, holds in flaws.items() if holds and data.known)


def grouping(data: Dataset) -> pd.DataFrame:
    """A row for each class: its label, how many images and sessions it has, and the first ids."""
    classes = data.samples.groupby("label", sort=False)
    return classes.agg(
        images=("id", "size"), sessions=("session", "nunique"), ids=("id", some)
    ).reset_index()


def findings(data: Dataset) -> list[str]:
    """Whatever about the set a reader of its results should know, a sentence each."""
    known = KNOWN[data.known] if data.known else None
    notes = [known.note] if known and known.note else []
    if known and not data.whole and (found := known.other_edition(data.samples.path)):
        notes.append(
            f"Wrong edition: this is {found}, not {known.edition}, so it is not set beside a "
            f"paper. {known.how_to_add}"
        )
    elif known and not data.whole:
        folded = data.samples[data.in_kfold]
        notes.append(
            f"Incomplete: the k-fold has {len(folded)} of {max(known.images)} images and "
            f"{folded.label.nunique()} of {known.classes} classes, so it is not set beside a paper."
        )
    if known and not data.verified:
        recorded = known.checksums()
        pairs = zip(data.samples.id, data.digests, strict=True)
        differing = [name for name, digest in pairs if recorded.get(name) != digest]
        notes.append(f"Unverified copy: no recorded checksum matches {some(differing)}.")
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
        notes.append(
            f"In files of more than 8 bits, white is {' or '.join(map(str, data.ranges))}."
        )
    if data.ignored:
        notes.append(f"Files that are not among its images: {some(data.ignored)}.")
    return notes


def describe(data: Dataset) -> str:
    """A few lines on the set's size, its grouping and its `findings`."""
    classes = grouping(data)
    sizes = " to ".join(map(str, sorted({classes.images.min(), classes.images.max()})))
    lines = [f"{data.name}: {len(data)} images in {len(classes)} classes of {sizes}"]
    if not data.known and data.name != "synthetic":
        people = data.samples.person[data.samples.person != ""].nunique()
        counts = {"people": people, "sessions": data.samples.session.nunique()}
        facts = [f"{count} {name}" for name, count in counts.items() if count > 1]
        lines.append("; ".join([f"grouped by {data.layout or 'the listed labels'}", *facts]))
        shown = classes.head(_CLASSES_SHOWN).itertuples()
        lines += [f"class {row.label}: {row.ids}" for row in shown]
        if (rest := len(classes) - _CLASSES_SHOWN) > 0:
            lines.append(f"and {rest} more classes")
    return "\n  ".join(lines + findings(data))


def catalogue() -> pd.DataFrame:
    """A row for each known set: its state on this machine, its owners, and how to get it."""
    here = {name: load_known(KNOWN[name], KNOWN[name].folder) for name in present()}
    return pd.DataFrame(
        {
            "name": name,
            "images": len(here.get(name, ())),
            "state": (caveat(here[name]) or "whole, verified") if name in here else "absent",
            "credit": known.credit,
            "how to get it": known.how_to_get,
            "note": known.note,
        }
        for name, known in KNOWN.items()
    )
