"""Generates runs and properties, and decides the properties with z3."""
