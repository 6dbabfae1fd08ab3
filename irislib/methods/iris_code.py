from dataclasses import dataclass

import numpy as np
from scipy import fft

from irislib.images import red_channel
from irislib.methods.hamming import hamming
from irislib.segmentation import Eye, unwrap
from irislib.segmentation.views import view

P = dict(cols=192, w=(20, 40), bw=0.55, frag=0.25, rs=(0.7, 0.7), sh=12, lo=0.0, hi=1.0, clip=2.0, mt=0.6, R=80)


def strip_of(image, eye):
    grey = red_channel(image)
    if eye.limbus.radius > P["R"] * 1.5:
        from irislib.segmentation.filters import blur
        v = view(grey, eye.limbus.radius / P["R"], eye.limbus._replace(radius=eye.limbus.radius * 1.05))
        s, _ = unwrap(v.pixels, Eye(v.from_image(eye.pupil), v.from_image(eye.limbus), np.ones(v.pixels.shape, bool)), 48, 384)
        return s, unwrap(grey, eye, 48, 384)[1]
    return unwrap(grey, eye, 48, 384)


def code_of(strip, usable):
    n = P["cols"]
    u = usable.astype(np.float32)
    s = np.log(strip + 10)
    f = np.arange(193, dtype=np.float32)
    low = np.exp(-0.5 * (f / P.get("lp", 8)) ** 2)
    mean = fft.irfft(fft.rfft(s * u) * low) / np.maximum(fft.irfft(fft.rfft(u) * low), 1e-3)
    d = (s - mean) * u
    c = P["clip"] * np.sqrt((d * d).sum() / max(u.sum(), 1))
    D, U = fft.rfft(np.clip(d, -c, c))[:, : n // 2], fft.rfft(u)[:, : n // 2 + 1]
    bits, masks = [], []
    for w, rs in zip(P["w"], P["rs"]):
        centres = (P["lo"] + (P["hi"] - P["lo"]) * (np.arange(16) + 0.5) / 16) * 48 - 0.5
        t = (np.arange(48) - centres[:, None]) / (3 * rs)
        M = np.exp(-0.5 * t**2).astype(np.float32)
        M /= M.sum(1, keepdims=True)
        K = M - P.get("dog", 0) * (lambda A: A / A.sum(1, keepdims=True))(np.exp(-0.5 * (t / 2.5) ** 2)).astype(np.float32)
        g = np.exp(-0.5 * (np.log(np.maximum(f[: n // 2], 1e-3) / w) / P["bw"]) ** 2).astype(np.float32)
        z = fft.ifft(K @ D * g, n)
        ok = fft.irfft(M @ U * np.exp(-0.5 * (f[: n // 2 + 1] / w / 0.6) ** 2), n) * (n / 384) > P["mt"]
        for part in (z.real, z.imag):
            a = np.abs(part)
            thr = P["frag"] * 1.6 * ((a * ok).sum(1, keepdims=True) / np.maximum(ok.sum(1, keepdims=True), 1) if P.get("row", 1) else (a * ok).sum() / max(ok.sum(), 1))
            bits.append(part > 0)
            masks.append(ok & (a > thr))
    planes = np.stack([np.concatenate(bits).T, np.concatenate(masks).T])
    return np.ascontiguousarray(np.packbits(planes, axis=2)).view(np.uint64)[..., 0]


@dataclass(frozen=True, eq=False)
class CodeBook:
    codes: np.ndarray
    labels: list

    def distances(self, probes):
        return hamming(np.array(probes), self.codes, P["sh"], P["cols"] * 28.0)


@dataclass(frozen=True)
class IrisCode:
    def encode(self, image, eye):
        return code_of(*strip_of(image, eye))

    def enrol(self, templates, labels):
        return CodeBook(np.array(templates), list(labels))
