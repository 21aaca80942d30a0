"""The code of scripts/compare, which runs gpuwhy and its peers on staged machines."""
