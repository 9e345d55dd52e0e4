- id: pytest-claims-gate
  name: posts say what their claims measured
  description: Runs `pytest-claims gate` on the posts and folders in `args`, and on each changed post.
  entry: pytest-claims gate
  language: python
  files: (^|/)_?posts/.*\.(md|markdown|qmd|Rmd|mdx|ipynb|html|tex|jsx|tsx)$
  # An edit to a claims file, a data file or the record can close the gate as well as one to the post.
  always_run: true
  require_serial: true
