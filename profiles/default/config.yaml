cores: all
rerun-incomplete: true
show-failed-logs: true
# The default scheduler solves an integer program before each job, which these short jobs notice.
scheduler: greedy
