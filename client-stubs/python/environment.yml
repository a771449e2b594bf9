# The interpreter and the installer. Python packages are listed in requirements/.
name: graphsink-python
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - uv=0.12
