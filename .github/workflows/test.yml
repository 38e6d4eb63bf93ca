name: Test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    # New releases of Home Assistant can break what has not changed.
    - cron: "17 4 * * 1"

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          # The upgrade test runs an earlier commit.
          fetch-depth: 0
      - uses: astral-sh/setup-uv@v7
      - run: sudo apt-get update && sudo apt-get install --yes mosquitto
      - run: .ci/run
