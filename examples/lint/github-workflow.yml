# For .github/workflows/. Findings appear on the pull request's lines.
# Set the repository variable KUBEPLACE_SOURCE to what pip should install, such as a git+https URL.
name: placement
on: pull_request
permissions:
  contents: read
jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v4
    - run: pipx install "$SOURCE"
      env:
        SOURCE: ${{ vars.KUBEPLACE_SOURCE }}
    - run: kubeplace lint -R -f deploy -s cluster.json -o github
