"""Gives the wheel its version, from the release's name in COVISIT_VERSION."""

import os
import re

RELEASE = re.compile(r"v?(?P<number>\d+(\.\d+)+)([-.]?(?P<stage>alpha|beta|rc|a|b)[-.]?(?P<step>\d+))?(?P<rest>[-+].*)?")


def pep440(name: str) -> str:
    """Turns a name such as v1.2.0-rc1, or one from `git describe`, into a version that pip takes.

    Whatever PEP 440 has no place for goes into the local part, after the plus sign.
    """
    release = RELEASE.fullmatch(name)
    if release is None:
        public, rest = "0", name
    else:
        public, rest = release["number"], release["rest"] or ""
        if release["stage"]:
            public += release["stage"] + release["step"]

    local = ".".join(re.findall(r"[a-z0-9]+", rest.lower()))
    return f"{public}+{local}" if local else public


__version__ = pep440(os.environ.get("COVISIT_VERSION", "unreleased"))
