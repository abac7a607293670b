"""A walk with an odd value gives what the plain walk gives, with that value put in."""
