"""Gain correction, alignment and summing: arrays in, arrays out."""
