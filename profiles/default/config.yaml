cores: all
rerun-incomplete: true
# A data set that cannot be had stops only what needs it.
keep-going: true
show-failed-logs: true
# The default scheduler solves an integer program before each job, which these short jobs notice.
scheduler: greedy
