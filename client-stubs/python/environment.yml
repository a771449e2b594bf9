# The interpreter and the installer. Python packages are listed in requirements/.
name: graphsink-python
channels:
  - conda-forge
  - nodefaults
dependencies:
  # orjson has no build for 3.15.
  - python=3.14
  - uv=0.12
