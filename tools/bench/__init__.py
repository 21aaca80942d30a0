"""The code of scripts/bench, which measures the binary against its targets."""
