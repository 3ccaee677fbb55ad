name: Render

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: write

jobs:
  render:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: flux-transform/flux-transform@v0.1.0
        with:
          branch: rendered
          # A pull request only shows, in the job's summary, what its merge would change.
          push: ${{ github.event_name == 'push' }}
