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
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The checkout belongs to another user than the container's, and the tests install from it.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE/.git" && git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run
