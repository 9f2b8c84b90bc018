# The quick tier, which needs no agent, on each system, and the proof on macOS and Windows.
name: ci

on:
  push:
    branches: [main]
  pull_request:
  # The agents change while Tenter does not.
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  quick:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - name: Keep line endings as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal --component rustfmt && rustup default 1.95
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cargo/registry
            target
          key: quick-${{ matrix.os }}-1.95-${{ hashFiles('Cargo.lock') }}
      - name: Prepare Linux
        if: runner.os == 'Linux'
        run: |
          # scripts/test takes ntfy from conda-forge, and some tests make namespaces.
          "$CONDA/bin/conda" create --quiet --yes --prefix "$RUNNER_TEMP/conda" --override-channels --channel conda-forge micromamba
          mkdir "$RUNNER_TEMP/bin"
          ln -s "$RUNNER_TEMP/conda/bin/micromamba" "$RUNNER_TEMP/bin/"
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Prepare macOS
        if: runner.os == 'macOS'
        run: brew install fish git-lfs jq micromamba shellcheck tmux
      - run: scripts/test --quick

  proof:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - name: Keep line endings as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo install --locked --path .
      # Codex is left out, since it runs no hook until a user has reviewed it in a dialog.
      - name: Install the newest agents
        run: npm install --global @anthropic-ai/claude-code @google/gemini-cli @earendil-works/pi-coding-agent
      - run: tenter connect claude gemini pi
      - run: tenter doctor --prove claude gemini pi
