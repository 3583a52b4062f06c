"""Reading, writing and drawing video, and the generated scene."""
