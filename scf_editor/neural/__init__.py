"""What needs torch: the field as a network, and neural fills."""
