"""Hand the browser a file that the library writes."""

import io
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from flask import send_file
from werkzeug.wrappers import Response


def send(name: str, write: Callable[[Path], object]) -> Response:
    """If `write` makes a folder, or puts more files beside its own, they come as one archive."""
    content = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="omt-download-") as scratch:
        path = Path(scratch, name)
        write(path)
        files = sorted(filter(Path.is_file, path.parent.rglob("*")))
        if files == [path]:
            content.write(path.read_bytes())
        else:
            name = f"{path.stem}.zip"
            with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
                for file in files:
                    archive.write(file, file.name)
    content.seek(0)
    return send_file(content, as_attachment=True, download_name=name)
