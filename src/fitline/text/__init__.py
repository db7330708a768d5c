"""What fitline says: refusals, notes, and text for terminals and notebooks."""
