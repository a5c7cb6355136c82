"""Particle picking: arrays in, arrays out."""
