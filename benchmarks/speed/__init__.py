"""Time and memory. Each of these needs the machine to itself."""
