"""The programs of scripts/gpu-check. Each runs alone, by its path, in whatever Python the GPU machine has."""
