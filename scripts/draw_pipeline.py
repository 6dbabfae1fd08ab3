"""Draw the README's picture: one synthetic eye on its way through the three methods."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import irislib
from irislib.datasets.synthetic import render
from irislib.display.eyes import show_eye
from irislib.display.style import use_style
from irislib.methods.run_length.strip import quantise
from irislib.papers.arp_sdh.sectors import show_sectors

use_style()
image, _ = render(person=2, shot=1, size=(480, 360))
eye = irislib.segment(image)
strip, _ = irislib.RunLength().strip(image, eye)
code = irislib.IrisCode().encode(image, eye)
bits, trusted = np.unpackbits(code[..., None].view(np.uint8), axis=2).transpose(0, 2, 1)

layout = [["eye", "mask", "sectors", "levels"], ["eye", "mask", "sectors", "code"]]
figure, axes = plt.subplot_mosaic(layout, figsize=(10, 2.4), width_ratios=[1.33, 1, 1, 1.6])
show_eye(axes["eye"], image, title="A synthetic eye")
show_eye(axes["mask"], image, eye, mask=True, zoom=True, title="Circles and mask")
show_sectors(axes["sectors"], image, eye, irislib.ArpSdh(6, 18), "ARP + SDH sectors")
for name, title, picture in [
    ("levels", "Levels for run lengths", quantise(strip, 4)),
    ("code", "Iris code", np.where(trusted, bits, 0.5)),
]:
    axes[name].imshow(picture, cmap="gray", aspect="auto", interpolation="nearest")
    axes[name].set(title=title)
    axes[name].set_axis_off()
figure.savefig(Path(__file__).parents[1] / "docs" / "pipeline.png", dpi=110)
