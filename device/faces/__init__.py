"""Joins the engine's recogniser to the store: sightings, labelled faces and learned weights."""
