"""Makes the packages from a binary that is already built. scripts/release runs it."""
