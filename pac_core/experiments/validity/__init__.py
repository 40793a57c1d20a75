"""Every certificate, and its broken twin, against known risks."""
