"""From a photo to primitives, to a sketch, and to its class."""
