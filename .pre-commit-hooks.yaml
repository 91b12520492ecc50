- id: portal-guard
  name: portal guard
  description: Refuse a commit of a path that another role has reserved.
  entry: portal guard
  language: system
  # It asks git itself, because the framework leaves out deleted files and a rename's old name.
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
