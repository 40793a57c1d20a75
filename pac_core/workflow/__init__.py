"""Support for the Snakemake workflow. Nothing here imports NumPy, as every job pays for it."""
