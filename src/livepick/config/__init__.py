"""Typed settings, from a YAML file and flags."""
