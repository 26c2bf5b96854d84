"""The version, which the package's metadata reads from here."""

__version__ = "0.3.0"
