name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build the wheel
        run: |
          rustup default 1.95
          rustup component add llvm-tools
          pip install "maturin>=1.17,<2"
          [ "$RUNNER_OS" != Linux ] || export MATURIN_PGO=true
          maturin build --release --interpreter python --out out
      - name: Try it in an empty folder
        run: |
          pip install out/*.whl
          test "v$(ziac --version | cut -d ' ' -f 2)" = "$GITHUB_REF_NAME"
          ziac new "$RUNNER_TEMP/trial" --shape maker_checker --owner release
          ziac approve "$RUNNER_TEMP/trial" --yes
          ziac build "$RUNNER_TEMP/trial" --no-eval
      - name: Pack the binary
        run: |
          program=ziac
          [ "$RUNNER_OS" != Windows ] || program=ziac.exe
          tar -czf "out/ziac-$RUNNER_OS-$RUNNER_ARCH.tar.gz" LICENSE -C "$(dirname "$(command -v ziac)")" "$program"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: out
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft ./*
