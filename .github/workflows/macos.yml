# Builds on Apple silicon, and checks every op and layout on the CPU and on the runner's virtual GPU.
name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  selftest:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-14, macos-15] # Metal's options for safe math changed in 15.
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build with Homebrew's LLVM
        id: build
        run: ./dev info
      - name: Self-test on the CPU
        run: build/fusel selftest --device cpu
      - name: Self-test on Metal, under its validation layer
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        env:
          MTL_DEBUG_LAYER: "1"
        run: build/fusel selftest --device metal
