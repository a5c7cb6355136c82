"""The daemon: watcher, ledger, scheduler, trainer, sockets and metrics."""
