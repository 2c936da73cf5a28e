# Builds and tries the packages. A tag such as v0.1.0 also puts them in a draft release; a manual run leaves them as
# the run's artifact. docs/install.md has a publisher's steps.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  version:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is the one that cargo binstall looks for
        if: github.event_name == 'push'
        run: |
          version=$(python3 -c 'import tomllib; print(tomllib.load(open("Cargo.toml", "rb"))["package"]["version"])')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but Cargo.toml has version $version. Tag v$version instead."
            exit 1
          fi

  # Each wheel is built on its own kind of machine, so that it can be run there.
  wheel:
    name: ${{ matrix.target }}
    needs: version
    strategy:
      fail-fast: false
      matrix:
        include:
          # zig links against glibc 2.17, and maturin refuses a binary that needs a later one.
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, flags: --zig --compatibility manylinux2014 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, flags: --zig --compatibility manylinux2014 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: python -m pip install --requirement .github/release/requirements.txt
      - name: Build the wheel
        env:
          # A fresh Windows has no Visual C++ runtime.
          CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
        run: maturin build --target ${{ matrix.target }} ${{ matrix.flags }} --out dist
      - name: Check that the C runtime is static, since the runner has the DLL
        if: runner.os == 'Windows'
        run: test "$(grep -aci vcruntime140.dll target/${{ matrix.target }}/dist/qdsh.exe)" = 0
      - run: python .github/release/smoke.py dist/*.whl
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.target }}
          path: dist/*.whl
          if-no-files-found: error

  packages:
    needs: wheel
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/download-artifact@v7
        with:
          pattern: wheel-*
          merge-multiple: true
          path: dist
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: python -m pip install --constraint .github/release/requirements.txt maturin
      - run: maturin sdist --out dist
      - run: python .github/release/archive.py dist
      - uses: actions/upload-artifact@v6
        with:
          name: packages
          path: dist
          if-no-files-found: error

  # The only job that can write, so it runs nothing from the repository or its dependencies.
  draft:
    needs: packages
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: packages
          path: dist
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
