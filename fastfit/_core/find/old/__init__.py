"""The band search that the finder still uses."""
