"""Tables on their way in and out: reading, handing on in blocks, and writing."""
