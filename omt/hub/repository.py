"""A repository as a folder, exactly as it will be uploaded."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from omt.errors import OmtError
from omt.files import write_text


def check_id(repo: str, option: str) -> None:
    if not re.fullmatch(r"(?!.*(--|\.\.))\w[\w.-]*/\w([\w.-]{0,80}\w)?", repo, re.ASCII):
        raise OmtError(
            "{option} {repo} is not of the form OWNER/NAME, as in my-lab/omt-coder.",
            option=option,
            repo=repo,
        )


@dataclass(frozen=True)
class Repository:
    id: str
    type: str  # model, dataset or space
    folder: Path
    sdk: str | None = None

    @classmethod
    def create(cls, root: Path, repo: str, kind: str, sdk: str | None = None) -> Self:
        folder = root / f"{kind}s" / repo
        folder.mkdir(parents=True)
        return cls(repo, kind, folder, sdk)

    def files(self) -> dict[str, Path]:
        paths = sorted(path for path in self.folder.rglob("*") if path.is_file())
        return {path.relative_to(self.folder).as_posix(): path for path in paths}

    def write_space_card(self, text: str, **settings: Any) -> None:
        from huggingface_hub import SpaceCardData

        title = Path(self.id).name
        metadata = SpaceCardData(title=title, sdk=self.sdk, license="apache-2.0", **settings)
        write_text(self.folder / "README.md", f"---\n{metadata.to_yaml()}\n---\n\n{text}\n")
