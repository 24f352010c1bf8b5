"""Questions put to the simulation."""
