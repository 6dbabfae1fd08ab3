"""Keep corrected circles in a listing of the whole set, which loads like any other."""

from pathlib import Path

from irislib.datasets import Dataset
from irislib.datasets.sheets import CIRCLE_COLUMNS, read_sheet
from irislib.files import write_csv
from irislib.segmentation import Eye


def read(data: Dataset, listing: Path) -> dict[int, Eye]:
    """The circles that the listing gives, by position in the set; none if it does not exist."""
    if not listing.exists():
        return {}
    sheet = read_sheet(listing, ("path", *CIRCLE_COLUMNS))
    positions = {str(path): position for position, path in enumerate(data.samples["path"])}
    return {
        positions[row.cells["path"]]: Eye(circles[:3], circles[3:])
        for row in sheet.rows
        if row.cells["path"] in positions and (circles := sheet.circles(row))
    }


def save(data: Dataset, listing: Path, position: int, eye: Eye) -> None:
    """Put one image's circles into the listing. Everything else in the file stays."""
    samples = data.samples.drop(columns="id")
    if not listing.exists():
        write_csv(samples.reindex(columns=[*dict.fromkeys([*samples, *CIRCLE_COLUMNS])]), listing)
    required = ("path", *CIRCLE_COLUMNS)
    others = [name for name in read_sheet(listing, required).header if name]
    sheet = read_sheet(listing, required, others)
    sample = samples.iloc[position].dropna().astype(str).to_dict()
    old = next((row for row in sheet.rows if row.cells["path"] == sample["path"]), None)
    circles = (round(value, 2) for value in (*eye.pupil, *eye.limbus))
    # Added before the old row goes, so that an interruption loses neither.
    sheet.add({**(old.cells if old else sample), **dict(zip(CIRCLE_COLUMNS, circles, strict=True))})  # type: ignore[dict-item]
    if old:
        read_sheet(listing, required).remove(old)
