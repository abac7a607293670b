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
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14"]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: .ci/run
  # `make test` cannot pass here: it tests containment and other features that need Linux, and skips nothing.
  macos:
    runs-on: macos-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: make .venv/.ready
      - name: Follow the tutorial
        run: .venv/bin/pytest -q -m qa tests/onboarding/test_manual.py -k without_what_only_linux_has
      # Only on Linux can a hook look for stray processes without importing psutil.
      - name: Test the guard and validate
        run: >-
          .venv/bin/pytest -q -k "not imports_nothing_heavy"
          tests/guard tests/validate/test_docs.py tests/validate/test_excusing.py
