"""Finding, following and naming faces."""
