- id: crossjudge
  name: crossjudge
  description: Models of different families review the staged changes, then cross-examine each other.
  entry: crossjudge review --staged
  language: python
  stages: [pre-commit]
  pass_filenames: false
  # A commit that only deletes files has no file names to match.
  always_run: true
  # Warnings, and findings that do not block, would otherwise be hidden.
  verbose: true
  minimum_pre_commit_version: "3.2.0"
