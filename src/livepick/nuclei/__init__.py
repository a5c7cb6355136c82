"""Nucleus detection, fitting and measurement: arrays in, arrays out."""
