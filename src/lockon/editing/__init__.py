"""Work on recorded video: tracking both ways from marks, correcting them, reframing and export."""
