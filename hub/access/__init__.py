"""Who may do what: the hub's signing key, its broker's certificates, and each client's credentials."""
