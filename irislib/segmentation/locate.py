import numpy as np

from irislib.segmentation.filters import blur, closing, edge_field, opening
from irislib.segmentation.views import View, log_levels, view
from irislib.segmentation.voting import circles_near, peaks
from irislib.segmentation.evidence import cues

P = dict(kp=0.04, kl=0.025, pr=6.0, lr=13.0, n=5, sl=0.9, sp=0.7, size=224)


def normals(count, top, bottom):
    angles = (np.arange(count) + 0.5) * (2 * np.pi / count)
    cos, sin = np.cos(angles), np.sin(angles)
    side = np.clip((np.abs(cos) - 0.45) / 0.35, 0, 1)
    weights = side + (1 - side) * np.where(sin < 0, top, bottom)
    return np.stack([cos, sin, weights / weights.sum()], axis=1).astype(np.float32)


ROUND = normals(24, 0.6, 1.0)
ANY = normals(20, 0.3, 0.7)
SIDES = normals(32, 0.05, 0.35)


def distinct(circles, count, apart=0.3):
    kept = []
    for c in sorted(circles, key=lambda c: -c[3]):
        if all(abs(c[0] - d[0]) + abs(c[1] - d[1]) + abs(c[2] - d[2]) > apart * d[2] for d in kept):
            kept.append(c)
            if len(kept) == count:
                break
    return kept


def candidates(grey):
    base = view(grey, np.sqrt(grey.size / (P["size"] ** 2 * 0.75)))
    levels = [log_levels(base.pixels)]
    levels.append(view(levels[0], 2**0.5).pixels)
    while len(levels) < 9:
        levels.append(view(levels[-2], 2).pixels)
    opened = [opening(p, 2) for p in levels]
    pf = tuple(edge_field(blur(p, P["sp"]), P["kp"]) for p in opened)
    lf = tuple(edge_field(blur(closing(p, 1), P["sl"]), P["kl"]) for p in levels[:8])
    size = max(levels[0].shape)
    seeds = []
    for k in range(1, 9):
        step = 2 ** (k / 2)
        for x, y, r, s in peaks(pf[k], ANY, np.array([6.0, 6.8, 7.6]), 2).tolist():
            seeds.append(((x + 0.5) * step - 0.5, (y + 0.5) * step - 0.5, r * step, s))
    seeds = distinct(seeds, P["n"], 0.5)
    pupils = []
    for x, y, r, _ in seeds:
        pupils += distinct(circles_near(pf, ROUND, P["pr"], x, y, (0.9 * r, 1.1 * r), (0.0, 0.15)).tolist(), 1)
    if P.get("big", 1):
        for k in (5, 6):
            step = 2 ** (k / 2)
            for x, y, r, s in peaks(lf[k], SIDES, np.arange(13, 18.4, 0.8), 1).tolist():
                seeds.append(((x + 0.5) * step - 0.5, (y + 0.5) * step - 0.5, r * step, s))
    for x, y, r, _ in seeds:
        pupils += distinct(circles_near(pf, ROUND, P["pr"], x, y, (0.15 * r, 0.7 * r), (0.2 * r, 0.0)).tolist(), 2)
    pairs = []
    for p in distinct(pupils, 8, 0.2):
        for l in circles_near(lf, SIDES, P["lr"], p[0], p[1], (max(1.28 * p[2], 0.04 * size), min(7 * p[2], 0.7 * size)), (0.0, 0.17)).tolist():
            if np.hypot(p[0] - l[0], p[1] - l[1]) + p[2] < 0.88 * l[2]:
                pairs.append((p, l))
    pairs = np.array(pairs).reshape(-1, 2, 4)
    F = cues(opening(levels[0], 1), pairs)
    pairs[..., :2] = (pairs[..., :2] + 0.5) * base.step - 0.5
    pairs[..., 2] *= base.step
    return pairs, F


W = np.array([2.4, 7.5, -1.4, -1.7, 1.1, 0.5, -0.8, -1.0, -0.4, 3.7, -5.5, -6.4, -1.7, 0.9, 3.9, 6.5, 9.7, -3.2])


def locate(grey):
    from irislib.errors import SegmentationError
    from irislib.segmentation.eye import Circle
    pairs, F = candidates(grey)
    if not len(F) or (F @ W).max() < -2:
        raise SegmentationError("no eye")
    p, l = pairs[(F @ W).argmax()].tolist()
    return Circle(*p[:3]), Circle(*l[:3])
