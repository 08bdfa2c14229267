"""Pictures, and the concepts that are learned from what is marked in them."""
