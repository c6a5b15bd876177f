"""The files of a bag, and what is missing from them."""

import re
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import yaml

from railsense.core.errors import InputError
from railsense.core.names import natural
from railsense.recordings.bags.mcap_file import McapFile
from railsense.recordings.bags.sqlite_file import SqliteFile
from railsense.recordings.bags.storage import BLOCK_BYTES, Storage, zstd
from railsense.recordings.layout import BAG_INDEX, is_bag_file


def _series(name: str) -> str:
    """What the parts of one split bag share."""
    return re.sub(r"_\d+(?=\.\w+$)", "_#", name)


class BagFiles:
    """Opens all that can be opened. The input is never changed: what must be unpacked goes into `scratch`."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self._scratch = scratch
        self._faults: list[str] = []
        self.promised: int | None = None  # messages, by the metadata
        self.notes: dict[str, str] = {}  # its custom_data
        self.storages: list[Storage] = []
        path.stat()
        for file in self._parts(path) if path.is_dir() else [path]:
            try:
                self.storages.append(self._open(file))
            except (ValueError, sqlite3.Error) as error:
                self._faults.append(f"{file.name} is {'unreadable: ' + str(error) if file.stat().st_size else 'empty'}")
        if not self.storages:
            raise InputError(f"{path}: not a readable ROS 2 bag: {'; '.join(self._faults[:4])}")

    def faults(self) -> list[str]:
        """Damage inside a file shows only once it has been read."""
        faults = list(self._faults)
        for storage in self.storages:
            if storage.cut_off:
                faults.append(f"{storage.path.name} is cut off")
            if count := len(storage.damaged_parts):
                faults.append(f"{storage.path.name} has {count} damaged chunk{'s' * (count > 1)}")
        return faults

    def _parts(self, folder: Path) -> list[Path]:
        present = {file.name: file for file in folder.iterdir() if is_bag_file(file) and file.is_file()}
        # A recorder that stopped while compressing leaves both, and the plain file is the whole one.
        parts = {name.removesuffix(".zstd"): present[name] for name in sorted(present, reverse=True) if name[0] != "."}
        if not parts:
            inside = sorted(path.parent for path in folder.glob(f"*/{BAG_INDEX}"))
            hint = f"; name one of the bags in it, such as {inside[0]}" if inside else ""
            raise InputError(f"{folder}: not a ROS 2 bag: no .mcap or .db3 file in this folder{hint}")
        listed = self._listed(folder / BAG_INDEX)
        if listed & parts.keys():  # else the files have been renamed
            self._faults += [f"{name} is missing" for name in sorted(listed - parts.keys())]
            series = set(map(_series, listed))
            foreign = sorted(name for name in parts if _series(name) not in series)
            self._faults += [f"{name} is not part of this bag, and is left out" for name in foreign]
            parts = {name: path for name, path in parts.items() if name not in foreign}
        return sorted(parts.values(), key=natural)

    def _listed(self, path: Path) -> set[str]:
        if not path.exists():
            self._faults.append(f"no {BAG_INDEX}")
            return set()
        try:
            loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
            facts = yaml.load(path.read_bytes(), loader)["rosbag2_bagfile_information"]
            self.notes = {key: str(text) for key, text in dict(facts.get("custom_data") or {}).items()}
            self.promised = int(facts["message_count"])
            return {Path(name).name.removesuffix(".zstd") for name in facts["relative_file_paths"]}
        except (yaml.YAMLError, LookupError, AttributeError, TypeError, ValueError):
            self._faults.append(f"{BAG_INDEX} is unreadable")
            return set()

    def _open(self, file: Path) -> Storage:
        if not is_bag_file(file):
            raise ValueError("neither .mcap nor .db3")
        kind = McapFile if file.name.lower().removesuffix(".zstd").endswith(".mcap") else SqliteFile
        journals = [path for end in ("-wal", "-journal") if (path := Path(f"{file}{end}")).is_file()]
        if file.suffix.lower() == ".zstd":
            return kind(self._unpacked(file))
        return kind(self._settled(file, journals) if any(path.stat().st_size for path in journals) else file)

    def _unpacked(self, file: Path) -> Path:
        """As far as it goes; the storage then finds that it is cut off."""
        plain = self._scratch / file.stem
        with zstd.open(file) as packed, plain.open("wb") as output, suppress(EOFError, zstd.ZstdError):
            while data := packed.read1(BLOCK_BYTES):
                output.write(data)
        return plain

    def _settled(self, file: Path, journals: list[Path]) -> Path:
        """A copy, with the journal of a recorder that never closed it applied."""
        for path in (file, *journals):
            shutil.copyfile(path, self._scratch / path.name)
        with closing(sqlite3.connect(self._scratch / file.name)) as database, suppress(sqlite3.DatabaseError):
            database.execute("PRAGMA journal_mode = DELETE")
        self._faults.append(f"{file.name} was never closed")
        return self._scratch / file.name
