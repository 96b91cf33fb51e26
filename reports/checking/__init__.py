"""What a claim is, and how one is checked."""
