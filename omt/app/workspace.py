"""One user's folder: her studies and models, and the little that the app remembers."""

import hashlib
import re
import secrets
import shutil
import threading
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from omt.app.jobs import Jobs
from omt.errors import OmtError
from omt.files import read_json, write_json
from omt.jobs import SUFFIX, OpenStudy, studies
from omt.jobs.example import starter_records
from omt.messages import Message

_MOST_RECENT = 50
_UPLOAD_SECONDS = 24 * 3600
_RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)  # on Windows


def study_key(path: Path) -> str:
    """Stands for the study in addresses, so that no request can name a file of its own."""
    return hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]


def file_name(name: str) -> str:
    """A name that every system accepts, and that stays inside its folder."""
    safe = re.sub(r"[^\w ()+,.-]+", "_", name)
    safe = safe.encode()[:160].decode(errors="ignore").strip(" .")
    return safe if safe and not _RESERVED.fullmatch(safe) else f"{safe}_"


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.models = self.folder / "models"
        self.wording = self.folder / "wording.json"  # the lab's own, for the codes
        self.own = own = self.folder / ".app"
        self._settings, self._uploads = own / "settings.json", own / "uploads"
        self._keys: dict[str, str] = {}
        self._coders: dict[str, dict[str, str]] = {}
        self._lock = threading.RLock()
        self.jobs = Jobs(own / "jobs", own / "turn", self.choose_model)

    def close(self) -> None:
        self.jobs.stop()

    def _listed(self, name: str) -> list[Path]:
        return [Path(path) for path in self._read().get(name, [])]

    def _read(self) -> dict[str, list[str]]:
        if not self._settings.exists():
            return {}
        return read_json(self._settings, fix=Message("Delete it, which loses no study."))

    def _list_first(self, name: str, path: Path) -> None:
        with self._lock:
            self._save(name, [*dict.fromkeys([path.resolve(), *self._listed(name)])])

    def _save(self, name: str, paths: list[Path]) -> None:
        write_json(self._settings, self._read() | {name: [*map(str, paths[:_MOST_RECENT])]})

    # Studies

    def studies(self) -> list[Path]:
        """Those in the folder and those opened from elsewhere, the last changed first."""
        known = {*self.folder.glob(f"*{SUFFIX}"), *self._listed("studies")}
        return sorted(filter(Path.is_file, known), key=lambda path: -path.stat().st_mtime)

    def find(self, key: str) -> Path | None:
        """A page that was open while its study was renamed goes on working."""
        found = next((path for path in self.studies() if study_key(path) == key), None)
        return found or (self.find(self._keys[key]) if key in self._keys else None)

    def note_name(self, study: OpenStudy, old: str, new: str) -> None:
        """Likewise when a coder is renamed, until someone takes the old name anew."""
        renamed = self._coders.setdefault(studies.identity(study), {})
        renamed |= {name: new for name, own in renamed.items() if own == old}
        renamed |= {old.casefold(): new, new.casefold(): new}

    def coder_now(self, study: OpenStudy, name: str) -> str:
        return self._coders.get(studies.identity(study), {}).get(name.casefold(), name)

    def remember(self, path: Path) -> None:
        self._list_first("studies", path)

    def forget(self, path: Path) -> None:
        self.jobs.dismiss_all(path)
        with self._lock:
            self._save("studies", [other for other in self._listed("studies") if other != path])

    def _paths_for(self, name: str) -> Iterator[Path]:
        stem = file_name(name)
        yield self.folder / f"{stem}{SUFFIX}"
        yield from (self.folder / f"{stem} ({number}){SUFFIX}" for number in count(2))

    def adopt(self, study: OpenStudy, name: str) -> Path:
        """Save the study in the folder, under a name that no other has."""
        with self._lock:
            path = next(path for path in self._paths_for(name) if not path.exists())
            studies.save(study, path)
        return path

    def rename(self, path: Path, name: str) -> Path:
        """The file gets the name, in the folder where it lies."""
        if self.jobs.is_busy(path) or self.jobs.paused(path):
            raise OmtError("Finish or discard the work on this study first.")
        with self._lock:
            new = path.with_name(file_name(name) + SUFFIX)
            if new.exists() and not new.samefile(path):
                raise OmtError("There is a study “{name}” already.", name=new.stem)
            path.rename(new)
            self._keys[study_key(path)] = study_key(new)
            self._keys.pop(study_key(new), None)
            self.forget(path)
            self.remember(new)
        return new

    # Models

    @property
    def model(self) -> Path | None:
        """The one that codes: at first the starter model. None if the chosen one has gone."""
        chosen = self._listed("models")[:1] or [starter_records()]
        return next(filter(Path.is_dir, chosen), None)

    def choose_model(self, folder: Path) -> None:
        self._list_first("models", folder)

    def known_models(self) -> list[Path]:
        """Those chosen before, those trained here, and those that `make demo` leaves."""
        places = (self.models, Path.cwd() / "runs")
        trained = (file.parent for place in places for file in place.glob("[!.]*/provenance.json"))
        folders = dict.fromkeys([*self._listed("models"), *sorted(map(Path.resolve, trained))])
        return [folder for folder in folders if folder.is_dir()]

    # Uploads, each in a folder of its own until it has been read

    def new_upload(self, name: str) -> Path:
        folder = self._uploads / secrets.token_hex(8)
        folder.mkdir(parents=True)
        given = Path(name)
        return folder / (file_name(given.stem) + re.sub(r"[^\w.]", "", given.suffix[:10]))

    def find_upload(self, token: str) -> Path | None:
        return next((path for path in self._uploads.glob("*/*") if path.parent.name == token), None)

    def drop_upload(self, path: Path) -> None:
        shutil.rmtree(path.parent, ignore_errors=True)

    def drop_old_uploads(self) -> None:
        for path in list(self._uploads.glob("*/*")):
            if time.time() - path.stat().st_mtime > _UPLOAD_SECONDS:
                self.drop_upload(path)
