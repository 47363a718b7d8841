# Runs a Tauri project's native-e2e tests on Linux, Windows and macOS.
#
# Copy it to .github/workflows. It expects the `e2e` crate of `native-e2e init --git URL`, and that
# same URL in the repository variable E2E_HARNESS_URL. On macOS the app needs the WebDriver plugin:
# see "Embedded" in docs/reference/engines.md. If `init` chose another folder, change `e2e` in the paths below.
name: native-e2e

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  e2e:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
        working-directory: e2e
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@stable
      - uses: Swatinem/rust-cache@v2
        with:
          workspaces: |
            e2e
            src-tauri
      - uses: actions/setup-node@v5
        with:
          node-version: lts/*

      - name: Install the frontend's packages
        run: npm ci
        working-directory: .

      - name: Install native-e2e, and what it needs on this system
        env:
          HARNESS: ${{ vars.E2E_HARNESS_URL }}
        run: |
          cargo install --locked --git "${HARNESS:?set the repository variable E2E_HARNESS_URL}" native-e2e
          native-e2e setup

      - name: Test
        if: runner.os != 'Windows'
        run: cargo test

      # The runner is an administrator, and WebView2 150 and later takes no driver's settings from one.
      - name: Test without an administrator's rights
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          choco install gsudo --yes --no-progress
          $env:PATH += ';' + [Environment]::GetEnvironmentVariable('PATH', 'Machine')
          foreach ($folder in $env:GITHUB_WORKSPACE, $env:CARGO_HOME) {
            icacls $folder /grant "${env:USERNAME}:(OI)(CI)F" /Q
          }
          gsudo --integrity Medium cargo test

      - name: Keep the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: native-e2e-${{ matrix.os }}
          # The second is the place if `e2e` is a member of the repository's workspace.
          path: |
            e2e/target/native-e2e/runs
            target/native-e2e/runs
