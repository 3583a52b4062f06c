"""The active-basis model: a sparse, deformable template of Gabor elements."""
