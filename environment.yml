# Create it from the checkout: conda env create --file environment.yml
name: pac-core
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  # conda-forge has no Snakemake, so pip installs it with the rest, at the pinned versions.
  - pip:
      - --constraint requirements.txt
      - --editable .[workflow]
