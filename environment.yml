# conda env create -f environment.yml && conda activate irislib && irislib run
name: irislib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - filelock>=3.15
  - imagecodecs>=2024.9.22
  - ipykernel>=6.17.1
  - ipywidgets>=7.7.1
  - jinja2>=3.1
  - joblib>=1.4
  - jupyter_client>=7.4.9
  - jupyterlab>=4.2
  - lazy-loader>=0.4
  - matplotlib-base>=3.9
  - nbformat>=5.10
  - numba>=0.61
  - numpy>=2.0
  - onnxruntime>=1.20
  - pandas>=2.2
  - papermill>=2.6
  - pillow>=11.3
  - platformdirs>=4.2
  - pooch>=1.8
  - scikit-image>=0.24
  - scikit-learn>=1.5
  - scipy>=1.13
  - seaborn-base>=0.13.2
  - threadpoolctl>=3.5
  - tifffile>=2024.9.20
  - tqdm>=4.66
  - pip
  - pip:
      - pillow-heif>=1.8,<1.9
      - -e .
