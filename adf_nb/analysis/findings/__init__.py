"""The rules of `check`. Start at `flaws.py`."""
