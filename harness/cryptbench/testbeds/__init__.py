"""Where trials run. The runner knows only `protocol`."""
