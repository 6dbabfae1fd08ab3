"""The `auto` profile: a small network finds the eye in the frame, then outlines it close up."""
