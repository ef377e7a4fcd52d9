"""A disk under SQLite that can be made to fail, and that knows what a power cut would leave of each file."""

from pathlib import Path

import apsw

_SECTOR = 512
_REAL = apsw.vfs_names()[0]


class Contents:
    """What was synced, and the changes since: an offset with its bytes, or a new size with None."""

    def __init__(self, synced):
        self.synced, self.changes = synced, ()

    def sync(self):
        self.synced, self.changes = applied(self.synced, self.changes), ()


def applied(synced, changes):
    image = bytearray(synced)
    for offset, data in changes:
        image += bytes(max(0, offset - len(image)))
        image[offset : None if data is None else offset + len(data)] = data or b""
    return bytes(image)


def some_of(changes, random):
    """The changes that happened to reach the disk. One in ten of them is torn."""
    share = random.choice((0.5, 0.9, 1.0))
    return [
        (
            offset,
            data[: _SECTOR * random.randrange(len(data) // _SECTOR + 1)] if data and random.random() < 0.1 else data,
        )
        for offset, data in changes
        if random.random() < share
    ]


class Disk(apsw.VFS):
    """Every connection of the process uses it. `before` is called ahead of each write, truncation and sync."""

    def __init__(self):
        super().__init__("faulty", "", makedefault=True)
        self.before = None
        # By inode, which a file keeps when it is renamed. None while nobody needs to know.
        self.contents = None

    def xOpen(self, name, flags):
        return _File(self, name, flags)

    def xDelete(self, filename, syncdir):
        super().xDelete(filename, False)

    def files_in(self, folder):
        """For each name, what is synced and what is not. The index of the log does not outlive its processes."""
        files = {file.name: self.contents_of(file) for file in folder.iterdir() if not file.name.endswith("-shm")}
        return {name: (contents.synced, contents.changes) for name, contents in files.items()}

    def contents_of(self, file):
        status = file.stat()
        known = self.contents.get(status.st_ino)
        # An empty file may have the inode of one that was deleted.
        if known is None or (not status.st_size and applied(known.synced, known.changes)):
            known = self.contents[status.st_ino] = Contents(file.read_bytes())
        return known


class _File(apsw.VFSFile):
    def __init__(self, disk, name, flags):
        super().__init__(_REAL, name, flags)
        path = name.filename() if isinstance(name, apsw.URIFilename) else name
        self._disk, self._is_read_only = disk, flags[0] & apsw.SQLITE_OPEN_READONLY
        self._contents = disk.contents_of(Path(path)) if path and disk.contents is not None else None

    def _announce(self, kind):
        if self._disk.before:
            self._disk.before(kind)

    def xLock(self, level):
        # A reader tries to lock so as to tidy up. SQLite passes over the refusal, but apsw would raise it.
        if self._is_read_only and level > apsw.SQLITE_LOCK_SHARED:
            raise apsw.exception_for(apsw.SQLITE_BUSY)
        super().xLock(level)

    def xWrite(self, data, offset):
        self._announce("write")
        super().xWrite(data, offset)
        if self._contents:
            self._contents.changes += ((offset, bytes(data)),)

    def xTruncate(self, size):
        self._announce("truncate")
        super().xTruncate(size)
        if self._contents:
            self._contents.changes += ((size, None),)

    def xSync(self, flags):
        self._announce("sync")
        if self._contents:
            self._contents.sync()
