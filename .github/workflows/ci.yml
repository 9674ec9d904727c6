# Tests glossgen itself. `glossgen init --github` gives a book the other workflows, and not this one.
name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # The tests cover both of the sandbox's backends, and one of them needs user namespaces.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Name the Rust toolchain
        id: rust
        run: echo "version=$(rustc --version | cut -d ' ' -f 2)" >> "$GITHUB_OUTPUT"
      - name: Cache the toolkits and linters
        uses: actions/cache@v5
        with:
          path: ~/.cache/glossgen-ci
          key: tools-${{ hashFiles('.ci/tools.sh') }}
      - name: Cache the dependencies
        uses: actions/cache@v5
        with:
          path: |
            ~/.cargo/registry
            ~/.npm
            target
          key: build-${{ steps.rust.outputs.version }}-${{ hashFiles('Cargo.lock', 'package-lock.json') }}
          restore-keys: build-${{ steps.rust.outputs.version }}-
      - run: .ci/run
        env:
          # Incremental files would only make the cache larger.
          CARGO_INCREMENTAL: "0"

  # .ci/run covers Linux. The other systems run the tests that need only Rust and a C compiler.
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      # The tests compare the bytes of their fixtures.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup update stable
      - run: cargo test --locked
