"""The app's guards, imports, errors and jobs, without a browser."""

import html
import io
import json
import mimetypes
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

import tiny
from app_tools import wait_for
from conftest import ROOT, fill
from omt import Study
from omt.app.application import create_app
from omt.app.guards import MAX_UPLOAD_BYTES
from omt.app.tasks import Task
from omt.app.workspace import Workspace, study_key

EXPORT = ROOT / "examples" / "two_waves.csv"
SAVED = ROOT / "tests" / "saved"
FETCH = {"X-Requested-With": "fetch"}
MARKUP = "<script>alert(1)</script>"
TABS = ("verdict", "comparisons", "agreement", "distributions", "people", "downloads", "hypotheses")
SCREENS = (
    *("people", "waves", "variables", "coders"),
    *("", "model", "answers", "answers/1", "coding", "coding/all?coder=anna", "improve", "delete"),
    *("results", *(f"results/parts/{tab}" for tab in TABS)),
)


@pytest.fixture
def workspace(tmp_path):
    with closing(Workspace(tmp_path / "OMT")) as workspace:
        yield workspace


@pytest.fixture
def client(workspace):
    return create_app(workspace).test_client()


def cells(frame, *columns):
    return list(frame[list(columns)].itertuples(index=False, name=None))


def text_of(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def upload(client, content, name="export.csv", url="/import/", **fields):
    content = content.encode() if isinstance(content, str) else content
    return client.post(url, data={"file": (io.BytesIO(content), name), **fields})


def proposed(client, url):
    """The fields that the import screen would send if nothing were clicked."""
    pairs = re.findall(
        r'name="((?:role|wave)-\d+|per_picture)"[^>]*value="([^"]*)"', client.get(url).text
    )
    return {name: html.unescape(value) for name, value in pairs}


def imported(client, workspace, content, **changes):
    url = upload(client, content).location
    reply = client.post(url, data=proposed(client, url) | changes)
    assert reply.status_code == 303, text_of(reply)
    return reply.location, Study.open(workspace.studies()[0])


def test_the_app_opens_before_any_heavy_library_loads(tmp_path):
    script = (
        "import sys, pathlib, omt.cli.main, omt.app.serving as app\n"
        "client = app.create_app(app.Workspace(pathlib.Path(sys.argv[1]))).test_client()\n"
        "assert client.get('/').status_code == client.get('/model').status_code == 200\n"
        "assert not {'torch', 'transformers', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


def test_a_busy_port_is_explained(omt):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        omt("app", "--folder", "OMT", "--port", busy.getsockname()[1], fails="port is in use")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 400),
        ({"Host": "other.example", "Origin": "http://other.example"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://["}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_other_sites_are_refused(client, workspace, headers, status):
    assert client.get("/", headers=headers).status_code == status
    assert client.post("/example", headers=headers).status_code == status
    assert not workspace.studies()
    own = client.post("/example", headers={"Origin": "http://localhost"}, follow_redirects=True)
    assert own.status_code == 200 and "default-src 'self'" in own.headers["Content-Security-Policy"]


def test_a_malformed_referer_leads_to_the_start_page(client):
    reply = client.post("/language", data={"language": "de"}, headers={"Referer": "http://["})
    assert (reply.status_code, reply.location) == (303, "/")


def test_scripts_are_javascript_whatever_the_system_says(workspace):
    mimetypes.add_type("text/plain", ".js")  # as the registry of Windows may
    with create_app(workspace).test_client().get("/static/page.js") as reply:
        assert reply.mimetype == "text/javascript"


def test_an_upload_past_the_limit_is_refused(client, workspace):
    reply = upload(client, b"a" * MAX_UPLOAD_BYTES)
    assert reply.status_code == 413 and "up to 50 MB" in reply.text
    assert not workspace.folder.exists()


def test_names_stay_inside_the_folder_and_never_replace_a_study(client, workspace):
    for _ in range(2):
        url = upload(client, "id,text\n1,eins\n", "../../x.csv").location
        client.post(url, data=proposed(client, url) | {"name": "../a/b"})
    assert sorted(path.name for path in workspace.studies()) == ["_a_b (2).omt", "_a_b.omt"]


@pytest.mark.parametrize(
    "content",
    [
        "id,participant,text,code\n1,p,sie ist froh,A1\n2,p,er siegt,m 4\n",
        "VP,OM01_01,OM01_02,OM02_01,OM02_02,code_1,code_2\n1,sie ist,froh,er siegt,gern,A1,M4\n",
    ],
)
def test_a_tables_human_codes_are_kept(client, workspace, content):
    _, study = imported(client, workspace, content, coder="Anna")
    assert cells(study.codings(), "coder", "given_code") == [("Anna", "A1"), ("Anna", "M4")]
    assert all(study.answers()["text"])


def test_what_is_proposed_is_what_the_commands_read(client, workspace):
    for path in (ROOT / "examples").glob("*.csv"):
        _, study = imported(client, workspace, path.read_bytes())
        assert study.answers().equals(Study.read(path).answers())


def test_clicked_columns_may_have_commas_and_waves(client, workspace):
    content = 'Nr,"Was, wie?",Warum,"Und, dann?",Weshalb\n7,eins,zwei,drei,vier\n'
    roles = {"role-0": "participant", **{f"role-{n}": "answer" for n in range(1, 5)}}
    waves = {"wave-1": "vor", "wave-2": "vor", "wave-3": "nach", "wave-4": "nach"}
    _, study = imported(client, workspace, content, **roles, **waves, per_picture="2")
    assert cells(study.answers(), "id", "text") == [
        ("7_vor_1", "eins. zwei"),
        ("7_nach_1", "drei. vier"),
    ]


def test_late_participants_join_a_study(client, workspace):
    _, study = imported(client, workspace, "id,text,code\n1,eins,A1\n", coder="Anna")
    url = upload(
        client, "id,text\n1,eins\n2,zwei\n", url=f"/import/?into={study_key(study.path)}"
    ).location
    client.post(url, data=proposed(client, url))
    assert cells(study.answers(), "text", "code") == [("eins", "A1"), ("zwei", "")]


def test_a_study_file_can_be_downloaded_and_uploaded(client, workspace):
    url, study = imported(client, workspace, "id,text,code\n1,eins,A1\n", coder="Anna")
    upload(client, client.get(f"{url}file").data, "copy.omt")
    assert Study.open(workspace.folder / "copy.omt").answers().equals(study.answers())


@pytest.mark.parametrize(
    ("name", "content", "german"),
    [
        ("a.csv", "", "a.csv ist leer"),
        ("a.csv", "id,text\n", "aber keine Zeilen"),
        ("a.csv", "id,text\n1,eins,zwei\n", "Zeile 2: Es gibt 3 Zellen für 2 Spalten"),
        ("a.csv", "id,text\na@b.de,eins\n", "E-Mail- oder IP-Adresse"),
        (
            "a.csv",
            "id,text,code\n1,ab,A1\n2,cd,A2\n3,ef,A9\n",
            "Zeile 4: Der Code 'A9' ist unbekannt",
        ),
        ("a.xlsx", b"PK\x03\x04 cut off", "beschädigt"),
        ("a.pdf", b"%PDF-1.4\n\0\1\2\3", "keine Tabelle"),
        ("a.omt", "not a study" * 100, "keine Studie"),
    ],
)
def test_bad_files_are_explained_in_german(client, name, content, german):
    client.set_cookie("language", "de")
    reply = upload(client, content, name)
    if url := reply.location:
        reply = client.get(url)
        if fields := proposed(client, url):
            fields |= {"role-0": "id", "role-1": "answer"}
            reply = client.post(f"{url}/preview", data=fields, headers=FETCH)
    assert german in text_of(reply) and "Englisch" not in reply.text


@pytest.fixture(params=["fresh", "model", "reviewed", "codes alone"])
def study_url(request, client, workspace):
    """A study at each stage, whose texts, names and variables hold markup."""
    if request.param == "codes alone":
        rows = "".join(f"{n},{n // 3},{'ALM'[n % 3]}\n" for n in range(30))
        return imported(client, workspace, "id,participant,motive\n" + rows, coder=MARKUP)[0]
    path = workspace.folder / "s.omt"
    table = EXPORT.read_text("utf-8-sig").replace("Coaching", MARKUP).replace(" und ", MARKUP)
    path.parent.mkdir()
    (path.parent / "s.csv").write_text(table, "utf-8")
    with Study.read(path.parent / "s.csv", keep="Gruppe,Alter").save(path) as study:
        if request.param != "fresh":
            study.code(request.getfixturevalue("model"))
        if request.param == "reviewed":
            client.post(f"/studies/{study_key(path)}/coding/draw/random", data={"size": 80})
            for coder, last in (("anna", "M4"), (MARKUP, "M5")):
                study.review(book := path.with_name("r.xlsx"), sample=80, overwrite=True)
                fill(book, "blind", lambda id, last=last: ("A1", "L2", last)[int(id[-1]) % 3])
                study.apply(book, coder=coder)
            study.apply(study.answers()[:1][["id"]].assign(code="A1", note=MARKUP), coder="anna")
    return f"/studies/{study_key(path)}/"


def test_every_screen_is_plain_in_both_languages(client, study_url):
    for language in ("en", "de"):
        client.set_cookie("language", language)
        has_results = "data-load" in client.get(f"{study_url}results").text
        for screen in SCREENS if has_results else SCREENS[: -len(TABS)]:
            reply = client.get(study_url + screen)
            assert reply.status_code == 200 and MARKUP not in reply.text, screen
            assert not re.search(r" --[a-z]|\bomt [a-z]|auf Englisch", text_of(reply)), screen


def test_looking_around_does_not_spoil_a_blind_sample(client, workspace, model):
    url = client.post("/example").location
    store = Study.open(workspace.studies()[0]).code(model).store
    client.post(f"{url}coding/draw/random", data={"size": 600})
    client.post(f"{url}coding/draw/doubtful")
    code = re.compile(r'class=\\?"code|data-suggestion')
    for screen in ("answers", "answers/1", "coding/2/next?coder=Anna"):
        reply = client.get(url + screen)
        assert reply.status_code == 200 and not code.search(reply.text)
    assert code.search(client.get(f"{url}answers?reveal=on").text)
    store.log.record(1, "Anna", "A1")
    assert store.answer(1).model_code in client.get(f"{url}answers/1").text


def test_no_filter_or_order_gives_a_blind_code_away(client, workspace, model):
    url = client.post("/example").location
    store = Study.open(workspace.studies()[0]).code(model).store
    client.post(f"{url}coding/draw/random", data={"size": 5})
    answer = store.answer(min(store.samples()[0].chances))

    def shown(**asked):
        page = client.get(f"{url}answers", query_string={"search": answer.id, **asked}).text
        return bool(re.search(rf'answers/{answer.number}["?]', page)), "left out" in page

    assert shown() == shown(order="-text") == shown(picture=answer.picture) == (True, False)
    telling = {"code": answer.code}, {"only": "model"}, {"order": "code"}, {"order": "-confidence"}
    for asked in telling:
        assert shown(**asked) == (False, True), asked
        assert shown(**asked, reveal="on") == (True, False), asked


def test_an_act_sent_twice_is_saved_once_and_undo_keeps_to_its_list(client, workspace):
    url = client.post("/example").location
    store = Study.open(workspace.studies()[0]).store
    client.post(f"{url}coding/draw/random", data={"size": 5})
    outside = min(set(range(1, 9)) - store.samples()[0].chances.keys())
    ticket = client.get(f"{url}coding/all/next?coder=Anna&first={outside}").json["items"][0][
        "ticket"
    ]
    for name in ("Anna", "anna"):
        client.post(f"{url}coding/all/record?coder={name}", data={"answer": ticket, "code": "M4"})
    assert client.post(f"{url}coding/1/undo?coder=Anna").status_code == 422
    assert len(store.log.history()) == 1
    assert client.post(f"{url}coding/all/undo?coder=Anna").json["answer"] == outside


def test_a_coder_without_the_app_fills_a_workbook(client, workspace, tmp_path):
    url = client.post("/example").location
    client.post(f"{url}coding/draw/random", data={"size": 5})
    (path := tmp_path / "ben.xlsx").write_bytes(client.get(f"{url}coding/1/workbook").data)
    fill(path, "blind", lambda _: "F3")
    upload(client, path.read_bytes(), "ben.xlsx", f"{url}coding/apply", coder="Ben")
    codings = Study.open(workspace.studies()[0]).codings()
    assert cells(codings, "coder", "given_code", "sample") == [("Ben", "F3", 1)] * 5


@pytest.fixture
def training(workspace, model, tmp_path):
    """A job that has saved a checkpoint, and is still running."""
    table = tiny.write_rows(tmp_path / "lab.csv", tiny.rows(people=150))
    with Study.read(table, coder="anna").save(study := tmp_path / "lab.omt").code(model) as lab:
        lab.review(tmp_path / "r.xlsx", sample=30, coder="ben")
        fill(tmp_path / "r.xlsx", "blind", lambda _: "M4")
        lab.apply(tmp_path / "r.xlsx")
    jobs, output = workspace.jobs, workspace.models / "improved"
    jobs.start(Task("improve", str(study), str(model), str(output)))
    (job,) = jobs.all()
    while job.is_active and not checkpoints(workspace):
        time.sleep(0.02)
    return job


def checkpoints(workspace):
    return list(workspace.models.glob("*.partial/checkpoint-*/trainer_state.json"))


def resumed_from(job):
    provenance = json.loads(Path(job.task.output, "provenance.json").read_text("utf-8"))
    return provenance["training"]["resumed_from"]


def test_training_reports_progress_and_resumes_after_a_restart(workspace, training):
    job = training
    workspace.close()
    assert job.state == "cancelled" and 0 < job.progress.done < job.progress.total, job.error

    with closing(Workspace(workspace.folder)) as again:
        again.jobs.resume()
        assert [(wait_for(job), job.error) for job in again.jobs.all()] == [("finished", None)]
    assert resumed_from(job).startswith("checkpoint-")


def test_a_cancelled_training_outlasts_its_notice_and_other_work(workspace, training, model):
    workspace.remember(study := Path(training.task.study))
    client = create_app(workspace).test_client()
    client.post(f"/jobs/{training.id}/cancel")
    client.post(f"/jobs/{training.id}/dismiss")
    workspace.jobs.start(Task("code", str(study), str(model)))
    assert [wait_for(job) for job in workspace.jobs.all()] == ["finished"]

    with closing(Workspace(workspace.folder)) as again:
        again.jobs.resume()
        assert not again.jobs.all() and checkpoints(again)
        create_app(again).test_client().post(f"/studies/{study_key(study)}/improve/resume")
        assert [(wait_for(job), job.error) for job in again.jobs.all()] == [("finished", None)]
        assert resumed_from(training).startswith("checkpoint-") and not again.jobs.paused(study)


@pytest.mark.parametrize("action", ["improve/discard", "delete"])
def test_a_paused_training_can_be_discarded(client, workspace, action):
    url, study = client.post("/example").location, workspace.studies()[0]
    (partial := workspace.models / "new.partial").mkdir(parents=True)
    workspace.jobs.start(Task("improve", str(study), "starter", str(workspace.models / "new")))
    workspace.jobs.cancel(*workspace.jobs.all())
    assert "Resume training" in client.get(f"{url}improve").text
    client.post(url + action)
    assert not (partial.exists() or workspace.jobs.paused(study) or workspace.jobs.all())


def test_a_notice_goes_once_it_is_read_or_out_of_date(client, workspace, model):
    url = client.post("/example").location
    for name in ("lab/absent", "lab/also-absent"):
        client.post("/model/download", data={"name": name})
        assert [wait_for(job) for job in workspace.jobs.all()] == ["failed"]
    workspace.choose_model(model)
    client.post(f"{url}model/code")
    wait_for(workspace.jobs.all()[-1])
    assert ["Finished." in client.get(url).text for _ in range(2)] == [True, False]
    assert "lab/also-absent" in client.get(url).text


def test_the_example_holds_the_tutorials_answers(client, workspace):
    client.post("/example")
    example, export = Study.open(workspace.studies()[0]), Study.read(EXPORT, keep="Gruppe,Alter")
    columns = ("id", "participant", "wave", "picture", "text", "Gruppe", "Alter")
    assert cells(example.answers(), *columns) == cells(export.answers(), *columns)
    assert set(example.answers()["source"]) == {"model", ""} and example.codings().empty


def test_a_chosen_model_that_has_gone_is_not_replaced_by_the_starter(client, workspace, tmp_path):
    assert "Model: starter" in client.get("/").text
    workspace.choose_model(tmp_path / "unplugged")
    assert "No model chosen yet" in client.get("/").text


def test_a_stored_job_to_train_the_demo_fetches_the_starter_model(workspace):
    folder = workspace.folder
    workspace.close()
    (folder / ".app" / "jobs").mkdir(parents=True, exist_ok=True)
    stored = {"format_version": 1, "kind": "demo", "study": "", "model": "", "output": "demo"}
    (folder / ".app" / "jobs" / "0123456789ab.json").write_text(json.dumps(stored))
    with closing(Workspace(folder)) as again:
        again.jobs.resume()
        assert [job.task for job in again.jobs.all()] == [Task("download", "", "starter")]


def test_a_failed_download_is_explained(client, workspace):
    client.post("/model/download", data={"name": "lab/absent"})  # the tests are offline
    (job,) = workspace.jobs.all()
    assert wait_for(job) == "failed"
    client.set_cookie("language", "de")
    assert "der Hub hat es nicht geliefert" in client.get("/jobs/").text
    client.post(f"/jobs/{job.id}/dismiss")
    assert not workspace.jobs.all() and not job.file.exists()


def test_what_the_first_app_remembered_still_opens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the sample's paths are relative
    shutil.copytree(SAVED / "app-1", "OMT/.app")
    Study.read(EXPORT).save("pilot.omt").close()
    with closing(Workspace(tmp_path / "OMT")) as workspace:
        workspace.jobs.resume()
        assert [job.task for job in workspace.jobs.all()] == [Task("code", "pilot.omt", "m")]
        assert [path.name for path in workspace.studies()] == ["pilot.omt"]
