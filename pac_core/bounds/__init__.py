"""Numbers in, bounds out. Logarithms are natural; docs/bounds.md has the proofs."""
