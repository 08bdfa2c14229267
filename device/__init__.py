"""One camera: sources, store, wire protocol, sync, updates and the `foveal` command."""
