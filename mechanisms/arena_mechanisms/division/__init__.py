"""Fair division of indivisible items."""
