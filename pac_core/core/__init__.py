"""What all models share: ids, targets, samples, hold-outs and the choice of beta."""
