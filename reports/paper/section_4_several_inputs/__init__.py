"""Section 4: several input channels."""
