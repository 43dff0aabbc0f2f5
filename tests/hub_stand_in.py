"""A small Hub on loopback, enough for the real client to create, commit and download."""

import base64
import hashlib
import json
import mimetypes
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from huggingface_hub import constants

TOKEN = "hf_stand_in"
_API = re.compile(r"/api/(model|dataset|space)s/([^/]+/[^/]+)(?:/([\w-]+)(?:/[^/]+(?:/(.*))?)?)?")
_FILE = re.compile(r"/(?:(dataset|space)s/)?([^/]+/[^/]+)/resolve/[^/]+/(.+)")


@dataclass
class Repo:
    private: bool
    files: dict = field(default_factory=dict)
    commits: int = 0

    @property
    def sha(self):
        return hashlib.sha1(f"{id(self)} {self.commits}".encode()).hexdigest()


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs, self.refuse_commits = {}, {}, False
        self.busy = []  # the statuses with which the next requests are turned away


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        usual = {"Content-Length": len(body), "Access-Control-Allow-Origin": "*"}
        for name, value in (usual | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def route(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path.startswith("/blobs/"):
            hub.blobs[path.removeprefix("/blobs/")] = body
            return self.reply({})
        if hub.busy and self.command == "POST":
            return self.reply({"error": "Busy"}, hub.busy.pop(), Retry_After=0)
        if path == "/api/whoami-v2":
            return self.reply({"name": "me"})
        match = _API.fullmatch(path) or _FILE.fullmatch(path)
        repo = match and hub.repos.get((match[1] or "model", match[2]))
        is_open = repo and not repo.private and match.re is _FILE
        if self.headers.get("Authorization") != f"Bearer {TOKEN}" and not is_open:
            return self.reply({"error": "Invalid token"}, 401, X_Error_Message="Invalid token")
        if path == "/api/validate-yaml":
            return self.reply({})
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        if path.endswith("/objects/batch"):
            objects = json.loads(body)["objects"]
            for each in objects:
                each["actions"] = {"upload": {"href": f"{hub.url}/blobs/{each['oid']}"}}
            return self.reply({"transfer": "basic", "objects": objects})
        if not repo:
            return self.reply({"error": "Not found"}, 404, X_Error_Code="RepoNotFound")
        if match.re is _FILE:
            return self.download(repo, match[3])
        return self.api(repo, match[2], match[3], match[4] or "", body)

    do_GET = do_HEAD = do_POST = do_PUT = route

    def create(self, asked):
        kind, name = asked.get("type") or "model", f"{asked['organization']}/{asked['name']}"
        exists = (kind, name) in self.server.repos
        private = asked.get("private") or asked.get("visibility") == "private"
        self.server.repos.setdefault((kind, name), Repo(private))
        prefix = "" if kind == "model" else f"{kind}s/"
        self.reply({"url": f"{self.server.url}/{prefix}{name}"}, 409 if exists else 200)

    def download(self, repo, name):
        if name not in repo.files:
            return self.reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=repo.sha)
        content = repo.files[name]
        tag = f'"{hashlib.sha1(content).hexdigest()}"'
        kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
        return self.reply(content, ETag=tag, X_Repo_Commit=repo.sha, Content_Type=kind)

    def api(self, repo, name, action, folder, body):
        if action == "preupload":
            files = json.loads(body)["files"]
            for each in files:
                large = each["path"].endswith((".safetensors", ".parquet", ".onnx"))
                each.update(uploadMode="lfs" if large else "regular", shouldIgnore=False)
            return self.reply({"files": files})
        if action == "commit":
            return self.commit(repo, name, map(json.loads, body.splitlines()))
        if action in ("tree", "paths-info"):
            entries = {n.rpartition("/")[0]: {"type": "directory"} for n in repo.files if "/" in n}
            entries |= {n: {"type": "file", "size": len(c)} for n, c in repo.files.items()}
            deep = "recursive=true" in self.path.lower()
            if action == "paths-info":
                names = [n for n in parse_qs(body.decode())["paths"] if n in entries]
            else:
                names = [
                    n
                    for n in entries
                    if n.rpartition("/")[0] == folder or (deep and n.startswith(folder))
                ]
            return self.reply([{"path": n, "oid": repo.sha, **entries[n]} for n in names])
        if action not in (None, "revision"):
            return self.reply([])
        siblings = [{"rfilename": file} for file in repo.files]
        return self.reply(
            {"id": name, "sha": repo.sha, "private": repo.private, "siblings": siblings}
        )

    def commit(self, repo, name, lines):
        if self.server.refuse_commits:
            return self.reply({"error": "Storage limit reached"}, 403)
        for line in lines:
            value = line["value"]
            if line["key"] == "file":
                repo.files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                repo.files[value["path"]] = self.server.blobs[value["oid"]]
            elif line["key"] == "deletedFile":
                del repo.files[value["path"]]
        repo.commits += 1
        url = f"{self.server.url}/{name}/commit/{repo.sha}"
        return self.reply({"commitUrl": url, "commitOid": repo.sha})


@contextmanager
def running():
    """The Hub, with this process's client pointed at it and signed in."""
    with Hub() as hub, pytest.MonkeyPatch.context() as patch:
        patch.setattr(constants, "ENDPOINT", hub.url)
        files = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        patch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
        patch.setattr(constants, "HF_HUB_OFFLINE", False)
        patch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        patch.setenv("HF_TOKEN", TOKEN)
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        try:
            yield hub
        finally:
            hub.shutdown()
