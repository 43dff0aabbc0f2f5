"""Watch, cancel and resume long work."""

from flask import Blueprint, render_template
from werkzeug.wrappers import Response

from omt.app.views.context import back, workspace

pages = Blueprint("jobs", __name__, url_prefix="/jobs")


@pages.get("/")
def status() -> str:
    return render_template("parts/jobs.html", jobs=workspace().jobs.all())


@pages.post("/<job_id>/<any(cancel, resume, dismiss):action>")
def change(job_id: str, action: str) -> Response:
    jobs = workspace().jobs
    if not (job := jobs.find(job_id)):  # it has finished, and a page has said so
        return back()
    if action == "resume":
        jobs.start(job.task)
    elif action == "cancel":
        jobs.cancel(job)
    else:
        jobs.dismiss(job)
    return back()
