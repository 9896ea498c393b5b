"""The inputs of scaling.py."""
