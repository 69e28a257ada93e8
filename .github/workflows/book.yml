# Needs "GitHub Actions" as the source under the repository's Settings, Pages.
name: Book

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: write # For the branch from which Colab opens the workbooks.
  pages: write
  id-token: write

concurrency:
  group: pages

jobs:
  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
      - run: python start.py --torch cpu --help
      - run: .venv/bin/python -m pip install -e ".[book]"
      - id: pages
        uses: actions/configure-pages@v5
      - name: Build the student's book
        env:
          ADDRESS: ${{ steps.pages.outputs.base_url }}
        run: >
          python start.py build --out book --address "${ADDRESS/#http:/https:}"
          --colab "https://github.com/$GITHUB_REPOSITORY/tree/colab-workbooks"
      # Colab opens a notebook from a repository, and not from a website.
      - name: Replace the branch colab-workbooks by this book's workbooks
        run: |
          export GIT_INDEX_FILE="$RUNNER_TEMP/workbooks-index"
          git -C book/notebooks --git-dir "$PWD/.git" --work-tree . add -- '*.ipynb'
          commit=$(git -c user.name="github-actions[bot]" \
            -c user.email="41898282+github-actions[bot]@users.noreply.github.com" \
            commit-tree "$(git write-tree)" -m "Publish the workbooks of $GITHUB_SHA")
          git push --force origin "$commit:refs/heads/colab-workbooks"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: book
      - id: deploy
        uses: actions/deploy-pages@v5
