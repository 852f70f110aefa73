"""Depth from focus: score every pixel's patch at every plane, and keep the extremes."""
