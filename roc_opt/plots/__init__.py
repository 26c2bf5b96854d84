"""Matplotlib figures. Other modules import these late."""
