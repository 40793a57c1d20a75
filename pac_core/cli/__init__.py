"""The `pac-core` command."""
