"""The table for a paper, as pdflatex sets it."""

import shutil
import subprocess

import pandas as pd
import pytest

from irislib.display import to_latex

METHODS = ["Iris code", "Run length, our variant", "Principal components", "[a] 5% & b_c"]


def table(fmrs=(0.1,)):
    rows = {"dataset": "casia-interval", "protocol": ["kfold"] * 4 + ["cross-session"] * 4}
    rows |= {"method": METHODS * 2, "segmenter": ["auto", "auto", "none", "mmu"] * 2}
    rows |= {"probes": 2616}
    for rate in ["rank1", "eer", *(f"fnmr_at_fmr_{fmr}" for fmr in fmrs)]:
        rows |= {rate: 99.5, f"{rate}_low": 98.25, f"{rate}_high": 100.0}
    return pd.DataFrame(rows | {"eer_without_failures": float("nan"), "failure_to_acquire": 12.5})


def test_vectors_from_elsewhere_are_not_said_to_have_had_no_segmenter():
    latex = to_latex(table())
    assert "Segmenter auto: Iris code; Run length, our variant." in latex
    assert "Segmenter not recorded: Principal components." in latex
    assert "none" not in latex and "nan" not in latex
    assert latex.count(r"$[$a] 5\% \& b\_c") == 3


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")
@pytest.mark.parametrize(
    ("packages", "fmrs"), [("booktabs", [0.1]), ("booktabs,graphicx", [1, 0.1, 0.01, 0.001])]
)
def test_it_fits_the_width_of_an_article(packages, fmrs, tmp_path):
    start = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
    latex = to_latex(table(fmrs))
    floating = rf"\begin{{table}}\centering\caption{{Methods}}{latex}\end{{table}}"
    (tmp_path / "page.tex").write_text(start + latex + floating + r"\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "page.tex"], cwd=tmp_path, check=True)
    assert "Overfull" not in (tmp_path / "page.log").read_text()
