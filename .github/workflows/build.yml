name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # pyproject.toml lists the Python versions, and the test that each wheel must pass.
  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: python -m pip install 'cibuildwheel==4.*'
      - run: python -m cibuildwheel --output-dir dist
      - uses: actions/upload-artifact@v7
        with:
          name: wheels-${{ matrix.os }}
          path: dist/*.whl
          if-no-files-found: error

  sdist:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: python -m pip install build
      - run: python -m build --sdist
      - uses: actions/upload-artifact@v7
        with:
          name: sdist
          path: dist/*.tar.gz
          if-no-files-found: error

  ela:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y libcli11-dev doctest-dev
      - if: runner.os == 'macOS'
        run: brew install cli11 doctest
      - run: cmake -S . -B build -DELA_BUILD_TESTS=ON
      - run: cmake --build build --parallel 3
      - run: ctest --test-dir build --output-on-failure
      - name: Run the binary
        run: |
          build/ela generate rmnk --n 16 --m 3 --k 4 --rho -0.2 --out a.dat
          build/ela features a.dat --enumerate
          build/ela run a.dat --algorithm ibea --budget 1e5 --out front.csv
      # An artifact alone would lose the permission to execute.
      - run: tar -czf ela.tar.gz LICENSE -C build ela
      - uses: actions/upload-artifact@v7
        with:
          name: ela-${{ matrix.os }}
          path: ela.tar.gz
