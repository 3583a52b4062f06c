"""Everything in view, followed from sighting to sighting: observe, propose, associate."""
