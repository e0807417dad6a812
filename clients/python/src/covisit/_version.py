"""The installed package's version."""

from importlib import metadata

try:
    __version__ = metadata.version("covisit")
except metadata.PackageNotFoundError:  # It is imported from a checkout.
    __version__ = "0+unreleased"
