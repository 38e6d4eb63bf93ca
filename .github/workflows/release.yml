name: Release

on:
  release:
    types: [published]

permissions:
  contents: write

jobs:
  zip:
    runs-on: ubuntu-latest
    env:
      GH_TOKEN: ${{ github.token }}
      TAG: ${{ github.event.release.tag_name }}
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag is the manifest's version
        run: test "${TAG#v}" = "$(jq -r .version custom_components/windowed_counter/manifest.json)"
      - run: scripts/package
      - run: gh release upload "$TAG" dist/windowed_counter.zip
