# A program is checked whole, so `args` names it and the staged files do not.
- id: memshift-lint
  name: memshift lint
  description: Reports slow and wrong uses of GPU memory
  entry: scripts/pre-commit
  args: [.]
  language: script
  pass_filenames: false
  files: \.(c|cc|cpp|cxx|cu|cuh|hip|h|hh|hpp|hxx|inl)$|(^|/)\.memshift\.yaml$
