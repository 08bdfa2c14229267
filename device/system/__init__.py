"""All that touches the operating system: the control socket, worker processes, the clock and systemd."""
