"""A client for covisit, the recommendation service. Start at `Client`.

Imports point one way. `Client` and `Dataset` are written by hand, over `API` and `types`, which are generated from
openapi.yaml. `API` sends each request through a session, which alone knows of the key, the network and retries.
"""

from covisit import types
from covisit._api import API
from covisit._client import Client
from covisit._dataset import Dataset
from covisit._errors import (
    AccessError,
    APIError,
    ConflictError,
    Error,
    InvalidRequestError,
    JobError,
    JobTimeoutError,
    NetworkError,
    NotFoundError,
    UnavailableError,
)
from covisit._version import __version__
from covisit._warnings import DataWarning, NoteWarning

__all__ = [
    "API",
    "APIError",
    "AccessError",
    "Client",
    "ConflictError",
    "DataWarning",
    "Dataset",
    "Error",
    "InvalidRequestError",
    "JobError",
    "JobTimeoutError",
    "NetworkError",
    "NotFoundError",
    "NoteWarning",
    "UnavailableError",
    "__version__",
    "types",
]
