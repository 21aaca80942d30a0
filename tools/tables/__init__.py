"""The code of scripts/update-tables, which brings the tables of builds up to date."""
