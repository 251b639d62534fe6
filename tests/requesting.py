"""The app without a browser: requests as its pages send them."""

import html
import json
import re
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import quote, urlencode


def request(app, path, form=None, method=None, token="own", body=None, **headers):
    """The response, with its `text`. A job is followed to its end."""
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    if token:
        headers["Cookie"] = f"segmentry-{app.port}={app.token if token == 'own' else token}"
    with closing(HTTPConnection("127.0.0.1", app.port, timeout=90)) as connection:
        method = method or ("GET" if form is None else "POST")
        connection.request(method, path, body or urlencode(form or {}, doseq=True), headers)
        response = connection.getresponse()
        response.text = response.read().decode()
    if '"job":' in response.text[:9]:
        return request(app, f"/jobs/{json.loads(response.text)['job']}", {})
    return response


class Project:
    def __init__(self, app, name):
        self.app, self.address, self.path = app, f"/p/{quote(name)}/", app.folder / name

    def html(self, screen):
        """The page once it is whole and saved. If its work fails, the error."""
        while True:
            page = request(self.app, self.address + screen, X_Wait="saving").text
            if job := re.search(r'data-job="(\w+)"', page):
                reply = json.loads(request(self.app, f"/jobs/{job[1]}", {}).text)
                if "error" in reply:
                    return reply["error"]
            elif "data-late" not in page:
                return page

    def text(self, screen):
        """What the page says, without its frame."""
        main = re.sub(r"(?s).*<main[^>]*>|</main>.*|<script.*?</script>", "", self.html(screen))
        return " ".join(html.unescape(re.sub("<[^>]*>", " ", main)).split())

    def send(self, screen, **fields):
        """Post a form that must be accepted, and return the screen that it leads to."""
        revision = json.loads((self.path / "project.json").read_bytes()).get("revision", 0)
        form = {"revision": revision, **fields}
        reply = json.loads(request(self.app, self.address + screen, form).text)
        assert "go" in reply, reply
        return reply["go"].removeprefix(self.address)
