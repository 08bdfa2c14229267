"""The fleet: labels, training, rollouts, the web page and the `foveal-hub` command."""
