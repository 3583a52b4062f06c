"""Driving a pan-tilt-zoom camera, real or virtual."""
