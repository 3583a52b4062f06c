"""Array maths on pictures: descriptors, camera motion, movers."""
