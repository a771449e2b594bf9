# The oldest interpreter that the SDK supports, for the tests and the code generator.
name: graphsink-python-oldest
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
