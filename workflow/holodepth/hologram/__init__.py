"""Complex fields, from a scene or from a recording."""
