"""The hub's web page and JSON API. Both call the functions that the command line calls."""
