"""What a model says: effects, the worth of each term, and sentences about both."""
