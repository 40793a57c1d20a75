"""A folder for each experiment: its trial makes rows, and its summary tables and figures."""
