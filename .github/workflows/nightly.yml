# The logic is in `hipmatrix nightly`, which scripts/nightly builds and calls; docs/nightly.md says how to set this up.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  NIGHTLY_RUN: nightly-${{ github.run_id }}

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    outputs:
      jobs: ${{ steps.plan.outputs.jobs }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - id: plan
        run: |
          jobs=$(scripts/nightly jobs)
          echo "jobs=$jobs" >>"$GITHUB_OUTPUT"

  windows:
    name: unit tests on Windows
    runs-on: windows-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go build ./cmd/...
      # The tests that want a compiler or a shell are for Linux. Without those on the path and without CI, they skip.
      - run: |
          mapfile -t packages <.ci/windows-packages.txt
          PATH=$(dirname "$(command -v go)") CI='' CGO_ENABLED=0 go test -short "${packages[@]}"

  measure:
    # "scripts/nightly wait" finds these jobs by the first word of their name.
    name: measure ${{ matrix.id }}
    needs: plan
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.jobs) }}
    runs-on: ${{ matrix.runner }}
    # A hosted runner measures Debian's builds, whose signing keys Debian itself has up to date.
    container: ${{ matrix.hosted && 'golang:1.26-trixie' || '' }}
    timeout-minutes: 280
    env:
      NIGHTLY_JOB: ${{ matrix.id }}
      NIGHTLY_EXECUTOR: ${{ matrix.hosted && 'local' || '' }}
    steps:
      - if: matrix.hosted
        run: |
          apt-get update
          apt-get install -y --no-install-recommends mmdebstrap
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: ${{ matrix.hosted }}
      - run: scripts/nightly measure "$NIGHTLY_JOB"
        timeout-minutes: 260
      - if: always()
        run: scripts/nightly pack "$NIGHTLY_JOB"
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: results-${{ matrix.id }}
          path: hipmatrix-nightly/archives/
          overwrite: true

  publish:
    # Not "needs: measure", which would wait a day for a runner that is down.
    needs: plan
    runs-on: ubuntu-latest
    timeout-minutes: 350
    concurrency: nightly-publish
    permissions:
      actions: read
      contents: write
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: scripts/nightly wait
        env:
          GH_TOKEN: ${{ github.token }}
      - uses: actions/download-artifact@v7
        continue-on-error: true # the summary names each job whose results are absent
        with:
          pattern: results-*
          merge-multiple: true
          path: hipmatrix-nightly/archives/
      - run: scripts/nightly keep
      - if: ${{ !cancelled() }}
        run: scripts/nightly publish
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: nightly
          path: hipmatrix-nightly/out/
          overwrite: true
      - if: ${{ !cancelled() && hashFiles('hipmatrix-nightly/out/site/index.html') != '' }}
        id: site
        uses: actions/upload-pages-artifact@v4
        with:
          name: site-${{ github.run_attempt }}
          path: hipmatrix-nightly/out/site/
      - if: ${{ !cancelled() && steps.site.outcome == 'success' }}
        id: deploy
        uses: actions/deploy-pages@v4
        with:
          artifact_name: site-${{ github.run_attempt }}
      - if: ${{ !cancelled() }}
        run: scripts/nightly verdict
