"""Changes that mend a flaw."""
