# Copy to .github/workflows/. It runs the scenarios in three shards, and joins their evidence.
name: scenarios
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: stable
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends qemu-system-arm
      - run: go install github.com/voln-vp/voln-vp/cmd/voln-vp@latest
      # The build must be reproducible, or else done once and downloaded: shards with different images do not merge.
      - run: make
      - run: voln-vp test --shard ${{ matrix.shard }}/${{ strategy.job-total }} --artifacts evidence --summary "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: evidence

  merge:
    needs: test
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - run: go install github.com/voln-vp/voln-vp/cmd/voln-vp@latest
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: evidence
          merge-multiple: true
      - run: voln-vp receipt merge evidence/* --output merged
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: merged
          path: merged
