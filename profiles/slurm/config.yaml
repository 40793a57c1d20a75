executor: slurm
jobs: 50
# A submission runs this many jobs at a time, and the rest of its group after them.
cores: 2
rerun-incomplete: true
show-failed-logs: true
scheduler: greedy
latency-wait: 60
keep-going: true
# Each attempt asks for twice the memory and time of the one before.
retries: 2
# On a cluster without accounting, where sacct does not work:
# slurm-status-command: squeue

# For the small jobs. The rules that fit derive theirs from the size of their input.
default-resources:
  mem_mb: 1000 * 2 ** (attempt - 1)
  runtime: 10 * 2 ** (attempt - 1)
  # slurm_partition: NAME
  # slurm_account: NAME

# Jobs of a few seconds share a submission.
groups:
  split_dataset: splits
  fit_features: features
  fit_sweep: sweep
  fit_guarantees: guarantees
  fit_ring: ring
  fit_tensor: tensors
  fit_hidden_entries: hidden_entries
  fit_new_viewers: new_viewers
  cluster_documents: documents
  fit_graph: graphs
  fit_trees: trees
  fit_tree_peers: tree_peers
  score_predictor: predictors
group-components:
  splits: 10
  features: 10
  sweep: 2
  guarantees: 6
  ring: 5
  tensors: 5
  hidden_entries: 5
  new_viewers: 5
  documents: 6
  graphs: 5
  trees: 6
  tree_peers: 6
  predictors: 6
