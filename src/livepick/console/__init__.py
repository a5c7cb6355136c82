"""The operator's web console: a client of the daemon like any other."""
