name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # Debian, because Ubuntu's chromium package is a snap.
    container: python:3.11-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # The checkout belongs to another user than the container's, and the tests install from it.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE/.git" && git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run

  # These two have not been run yet. The browser tests skip where chromium is absent.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install "uv>=0.14,<0.15"
      - run: python -m uv run --frozen pytest --numprocesses auto
      - run: python -m uv run --frozen irislib run
