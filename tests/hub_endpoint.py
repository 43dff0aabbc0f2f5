"""What an Inference Endpoint does with each repository. Prints a short and a long text's codes."""

import json
import runpy
import sys

for module in ("omt", "modeling_omt", "configuration_omt"):
    sys.modules[module] = None  # importing it now fails

from huggingface_hub import snapshot_download  # noqa: E402

text, *repos = sys.argv[1:]
seen = {}
for repo in repos:
    folder = snapshot_download(repo)
    handler = runpy.run_path(f"{folder}/handler.py")["EndpointHandler"](folder)
    answers = handler({"inputs": [text, text * 100]})
    seen[repo] = [{entry["label"]: entry["score"] for entry in answer} for answer in answers]
print(json.dumps(seen))
