version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, modernize, revive, unconvert]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofumpt]
