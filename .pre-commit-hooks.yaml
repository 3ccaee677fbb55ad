# Each hook takes its work from .flux-transform.yaml. They always run, since a
# commit that only deletes a file, or changes a variable, changes the output too.
- id: flux-transform
  name: flux-transform
  description: Render the targets of .flux-transform.yaml, and fail if that changed a file.
  entry: flux-transform --pre-commit
  language: golang
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
- id: flux-transform-check
  name: flux-transform --check
  description: Fail if the output of a target is out of date. Writes nothing.
  entry: flux-transform --pre-commit --check
  language: golang
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
- id: flux-transform-lint
  name: flux-transform lint
  description: Show what stock Flux would get wrong in the targets. Writes nothing.
  entry: flux-transform lint
  language: golang
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
