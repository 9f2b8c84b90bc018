# A tag such as v0.1.0 makes a draft release, with an archive for each system.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  archive:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Build the archive, and try the binary in it
        run: |
          archive=$(scripts/release)
          tar -xzf "$archive" -C "$RUNNER_TEMP" --strip-components 1
          test "$("$RUNNER_TEMP/tenter" --version)" = "tenter ${GITHUB_REF_NAME#v}"
          "$RUNNER_TEMP/tenter" demo
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/dist/*.tar.gz*
          if-no-files-found: error

  publish:
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*.tar.gz*
        env:
          GH_TOKEN: ${{ github.token }}
