# A tag such as v0.2.0 makes a draft release, with each system's packages. Nothing goes to a registry.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  TENTER_RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}

jobs:
  packages:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - name: Keep line endings as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: scripts/release
      - name: Install each package, and try its binary
        run: |
          dist=$PWD/target/dist
          cd "$RUNNER_TEMP"
          npm install --global --prefix npm --ignore-scripts --offline "$dist"/*.tgz
          python -m venv venv
          if [[ $RUNNER_OS == Windows ]]; then
            venv/Scripts/pip install --no-index "$dist"/*.whl
            python -m zipfile -e "$dist"/*.zip zip
            commands=(npm/tenter venv/Scripts/tenter.exe zip/tenter.exe)
          else
            venv/bin/pip install --no-index "$dist"/*.whl
            TENTER_DOWNLOAD_URL=file://$dist TENTER_UNMANAGED_INSTALL=$PWD/script sh "$dist/install.sh"
            commands=(npm/bin/tenter venv/bin/tenter script/tenter)
            script/tenter demo
          fi
          for tenter in "${commands[@]}"; do
            test "$("$tenter" --version)" = "tenter ${GITHUB_REF_NAME#v}"
          done
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: |
            target/dist/*.tar.gz
            target/dist/*.zip
            target/dist/*.sha256
            target/dist/*.tgz
            target/dist/*.whl
            target/dist/*-dist-manifest.json
          if-no-files-found: error

  draft:
    needs: packages
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: target/dist
          merge-multiple: true
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: scripts/release --merge target/dist && ruby -c target/dist/tenter.rb
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes tenter-* install.sh tenter.rb npm/*.tgz
        working-directory: target/dist
        env:
          GH_TOKEN: ${{ github.token }}
