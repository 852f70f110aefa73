"""Where the scene is: its best distance, the interval that holds it, and whether it wraps round."""
