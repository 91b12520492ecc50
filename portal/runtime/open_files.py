import resource
from contextlib import suppress

# Every waiter is an open socket, and a shell allows only 256 or 1,024. macOS refuses the larger figure.
OPEN_FILE_LIMITS = (10_240, 65_536)


def allow_many_sockets() -> None:
    for wanted in OPEN_FILE_LIMITS:
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))
