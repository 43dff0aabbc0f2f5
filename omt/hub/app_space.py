"""The Space that serves the app."""

import shutil
from importlib.metadata import requires
from pathlib import Path

import configuration_omt
import dataset_script
import modeling_omt
import omt
from omt.example import example_file
from omt.hub.repository import Repository
from omt.io.files import write_text

_DOCKERFILE = """\
FROM python:3.11-slim
RUN useradd --create-home --uid 1000 user
WORKDIR /home/user/app
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY --chown=user . .
USER user
ENV GRADIO_SERVER_NAME=0.0.0.0
CMD ["python", "app.py"]
"""
_SCRIPT = """\
from omt.app.serving import serve_space

if __name__ == "__main__":
    # With uploads on, visitors' survey files reach the server that runs this Space.
    serve_space({repo!r}, uploads={uploads})
"""


def stage_app(root: Path, repo: str, uploads: bool) -> Repository:
    """The Space carries the package's source, so it needs no release on a package index."""
    staged = Repository.create(root, f"{repo}-app", "space", "docker")
    package = staged.folder / "omt"
    unneeded = shutil.ignore_patterns("__pycache__", ".*", "*.jsonl", "*.safetensors")
    shutil.copytree(Path(omt.__file__).parent, package, ignore=unneeded)
    builder = Path(dataset_script.__file__).parent
    shutil.copytree(builder, staged.folder / builder.name, ignore=unneeded)
    for module in (configuration_omt, modeling_omt):
        shutil.copy(str(module.__file__), staged.folder)
    shutil.copy(example_file(), package)
    needed = [line for line in requires("omt-coder") or [] if "extra ==" not in line]
    write_text(staged.folder / "requirements.txt", "\n".join([*needed, "captum"]) + "\n")
    write_text(staged.folder / "app.py", _SCRIPT.format(repo=repo, uploads=uploads))
    write_text(staged.folder / "Dockerfile", _DOCKERFILE)
    text = (
        f"Try [{repo}](https://huggingface.co/{repo}). A private model needs the secret HF_TOKEN."
    )
    staged.write_space_card(text, app_port=7860)
    return staged
