"""Who may do what: the signing key, the broker's certificates and users, and signing in to the page."""
