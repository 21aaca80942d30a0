"""The code of scripts/run-check, which runs CPython's own tests under `gpuwhy run`."""
