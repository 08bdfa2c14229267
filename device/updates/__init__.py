"""A camera's side of updates: fetching a signed bundle, testing it, trying it and going back."""
