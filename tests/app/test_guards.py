"""What the server refuses, tried on one that the test starts."""

import json
import socket
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote, urlsplit

import duckdb
import pytest

from segmentry.app.folder import LARGEST_UPLOAD, UPLOADS

SECRET = "customer,date,amount\nsecret-id,2024-01-01,5\n"


@pytest.fixture
def outside(app):
    """A file next to the app's folder."""
    (path := app.folder.parent / "outside.csv").write_text(SECRET)
    return path


def test_it_listens_on_loopback_alone(app, ask):
    assert app.url.startswith("http://127.0.0.1:")
    assert ask("/").status == 200
    if (table := Path("/proc/net/tcp")).exists():
        sockets = [line.split() for line in table.read_text().splitlines()]
        listening = [s[1] for s in sockets if s[3] == "0A" and s[1].endswith(f":{app.port:04X}")]
        assert listening == [f"0100007F:{app.port:04X}"]


@pytest.mark.parametrize("token", [None, "wrong"])
def test_nothing_is_answered_without_the_token(app, ask, token):
    for path in ("/", "/p/orders/segments", "/p/orders/files/run.zip", "/?token=", "/?token=%ff"):
        assert ask(path, token=token).status == 403
    assert ask("/new/demo", {"study": "rfm"}, token=token).status == 403
    assert ask("/uploads?name=no.csv", method="PUT", body="a", token=token).status == 403
    assert not (app.folder / UPLOADS / "no.csv").exists()


def test_the_token_becomes_a_cookie_that_scripts_and_other_sites_lack(app, ask):
    response = ask(f"/?token={app.token}", token=None)
    assert len(app.token) >= 43
    assert app.token not in response.text
    assert response.getheader("set-cookie").endswith("HttpOnly; SameSite=Strict")
    assert "script-src 'self';" in response.getheader("content-security-policy")


def test_a_foreign_host_or_origin_is_refused(app, ask):
    assert ask("/", Host=f"shop.example:{app.port}").status == 403
    assert ask("/", Host=f"localhost:{app.port}").status == 200
    for origin in ("http://shop.example", "null", f"http://127.0.0.1:{app.port + 1}"):
        assert ask("/warm", {}, Origin=origin).status == 403
    assert ask("/warm", {}, Sec_Fetch_Site="same-site").status == 403
    assert ask("/warm", {}, Origin=f"http://127.0.0.1:{app.port}").status == 200


@pytest.mark.parametrize("name", ["../../up.csv", "..\\up.csv", "..", "a\0b", "x" * 999, "CON.csv"])
def test_an_upload_stays_inside_whatever_it_is_called(app, ask, name):
    address = f"/uploads?name={quote(name)}"
    files = [json.loads(ask(address, method="PUT", body=text).text)["file"] for text in "ab"]
    assert [(app.folder / file).read_text() for file in files] == ["a", "b"]
    assert {(app.folder / file).resolve().parent for file in files} == {app.folder / UPLOADS}


def test_an_upload_past_the_limit_is_refused_at_once_and_a_broken_one_leaves_nothing(app, ask):
    response = ask("/uploads?name=huge.csv", method="PUT", Content_Length=LARGEST_UPLOAD + 1)
    assert (response.status, "50 GB" in response.text) == (413, True)
    with socket.create_connection(("127.0.0.1", app.port)) as connection:
        connection.sendall(
            f"PUT /uploads?name=half.csv&token={app.token} HTTP/1.1\r\n"
            f"Host: 127.0.0.1:{app.port}\r\nContent-Length: 100\r\n\r\nonly half".encode()
        )
        connection.shutdown(socket.SHUT_WR)
        connection.recv(100)
    assert not list(app.folder.glob(f"{UPLOADS}/h*.csv"))


def test_no_name_leads_out_of_the_folder(app, ask, outside):
    (app.folder / "link.csv").symlink_to(outside)
    for name in ("../outside.csv", outside, "link.csv"):
        assert "not inside" in ask("/new/files", {"inputs": name}).text
    assert "not inside" in ask("/new/run", {"run": ".."}).text
    assert ask("/new/files", {"inputs": "*.csv"}).status == 422
    assert "link.csv" not in ask("/").text
    (app.folder / "inside.csv").write_text(SECRET.replace("secret", "own"))
    project = json.loads(ask("/new/files", {"inputs": "inside.csv"}).text)["go"]
    form = {"revision": 0, "inputs": "inside.csv", "study": "rfm"}
    for revision, field in enumerate(["exclude", "labels", "edges", "joined.customer"]):
        assert "not inside" in ask(project, form | {"revision": revision, field: outside}).text
    elsewhere = {"revision": 4, "answer.x": json.dumps({"customers_to": str(outside.parent)})}
    assert ask(project, form | elsewhere).status == 422
    for path in (
        "/static/..%2F..%2Fserver.py",
        "/p/../files/run/outside.csv",
        "/p/inside/files/../..%2Foutside.csv",
        "/p/inside/customers.csv?run=../..",
    ):
        assert ask(path).status in (404, 422)


def test_no_database_leads_out_of_the_folder(app, ask, outside):
    with closing(duckdb.connect(app.folder / "views.duckdb")) as database:
        database.execute(f"CREATE VIEW sales AS FROM read_csv('{outside}')")
    for url in ("sqlite:///../outside.csv", f"duckdb:///{outside}"):
        assert "not inside" in ask("/new/database", {"url": url}).text
    for given in ({"table": "sales"}, {"query": f"SELECT * FROM read_csv('{outside}')"}):
        assert "disabled" in ask("/new/database", {"url": "duckdb:///views.duckdb", **given}).text
    own = f"postgresql://me:hunter2@127.0.0.1:{app.port}/shop"
    response = ask("/new/database", {"url": f"{own}?passfile={outside}"})
    assert "could name a file" in response.text
    assert "hunter2" not in response.text + ask("/new/database", {"url": f"x{own}"}).text


def test_a_taken_port_or_a_file_for_a_folder_is_one_message(app, shell, outside):
    taken = shell("app", "--no-browser", "--port", app.port)
    assert (taken.returncode, "--port" in taken.stderr) == (2, True)
    assert "is a file" in shell("app", outside, "--no-browser").stderr


def test_python_serves_it_too(tmp_path):
    code = "import segmentry, segmentry.app.folder; segmentry.app(port=0, no_browser=True)"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, **pipes) as process:
        try:
            address = urlsplit(process.stdout.readline().strip())
            with closing(HTTPConnection(address.netloc, timeout=90)) as connection:
                connection.request("GET", f"/?{address.query}")
                assert b"Upload files" in connection.getresponse().read()
        finally:
            process.terminate()
