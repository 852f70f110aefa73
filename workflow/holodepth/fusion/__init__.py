"""One depth map from many. Maps are arrays of plane indices, each (rows, columns)."""
