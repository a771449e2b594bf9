# What it takes to build and lint the Go SDK.
name: graphsink-go
channels:
  - conda-forge
  - nodefaults
dependencies:
  - go-nocgo=1.26
  - golangci-lint=2.12.2
  - buf=1.66.0
