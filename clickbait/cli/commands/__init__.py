"""One module for each subcommand, exposing it as `command`."""
