"""slow_fs.py MOUNT DELAY_S: a flat directory in memory, each call to which takes
DELAY_S. It prints a line for each name that is made or removed."""

import errno
import stat
import sys
import time

from fusepy import FUSE, FuseOSError, Operations

CHANGES = {"create", "link", "mkdir", "rename", "rmdir", "symlink", "unlink"}


class SlowDirectory(Operations):
    def __init__(self, delay_s):
        self.delay_s = delay_s
        self.files = {}

    def __call__(self, operation, *arguments):
        time.sleep(self.delay_s)
        if operation in CHANGES:
            print(operation, arguments[0], flush=True)
        return super().__call__(operation, *arguments)

    def getattr(self, path, fh=None):
        if path == "/":
            return {"st_mode": stat.S_IFDIR | 0o777, "st_nlink": 2}
        if path not in self.files:
            raise FuseOSError(errno.ENOENT)
        size = len(self.files[path])
        return {"st_mode": stat.S_IFREG | 0o666, "st_nlink": 1, "st_size": size}

    def create(self, path, mode):
        self.files[path] = bytearray()
        return 0

    def read(self, path, size, offset, fh):
        return bytes(self.files[path][offset : offset + size])

    def write(self, path, data, offset, fh):
        self.truncate(path, max(offset, len(self.files[path])))
        self.files[path][offset : offset + len(data)] = data
        return len(data)

    def truncate(self, path, length, fh=None):
        self.files[path] = self.files[path][:length].ljust(length, b"\0")

    def rename(self, old, new):
        self.files[new] = self.files.pop(old)

    def unlink(self, path):
        del self.files[path]


FUSE(
    SlowDirectory(float(sys.argv[2])),
    sys.argv[1],
    foreground=True,
    allow_other=True,
    attr_timeout=0,
    entry_timeout=0,
)
