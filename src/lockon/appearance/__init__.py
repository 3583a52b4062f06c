"""What things look like: the shared network, the colour signature and the identity model."""
