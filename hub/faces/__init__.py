"""Sightings, the groups of unknown ones that wait in the inbox, and the people who are known."""
