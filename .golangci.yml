version: "2"
run:
  timeout: 30m
linters:
  default: standard
  enable: [bodyclose, errorlint, gochecknoinits, lll, misspell, nolintlint, rowserrcheck, unconvert]
  settings:
    errcheck:
      exclude-functions:
        # An extract.Output keeps its first write error, which decides the outcome.
        - (custody/shared/extract.Output).Write
        - (custody/shared/extract.Output).WriteString
    lll:
      line-length: 140
    staticcheck:
      # ST1005 wants lower-case errors, but a Fault's detail is a whole sentence.
      checks: [all, -ST1000, -ST1003, -ST1005, -QF1008]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
