"""The studio's commands without a browser, for tests of what they do to labels and files."""

from urllib.parse import parse_qs, urlsplit

import httpx


class Refused(Exception):
    def __init__(self, error, kind=None, answer=None):
        super().__init__(error)
        self.kind = kind


class Client(httpx.Client):
    def __init__(self, url):
        parts = urlsplit(url)
        self.token = parse_qs(parts.query)["token"][0]
        super().__init__(
            base_url=f"http://{parts.netloc}", headers={"x-skipto-token": self.token}, timeout=60
        )

    def call(self, command, /, **arguments):
        reply = self.post(f"/api/{command}", json=arguments)
        if reply.status_code == 400:
            raise Refused(**reply.json())
        assert reply.status_code == 200, reply.text
        return reply.json()

    def start(self, address, html):
        """Open a new source, whose first page has this text."""
        return Labelling(self, self.call("start", address=str(address)), html)

    def answer(self, sql, **options):
        run = self.call("query", sql=sql, **options)
        while "doing" in (status := self.call("status", run=run)):
            pass
        return status


class Labelling:
    def __init__(self, client, name, html):
        self.client, self.html = client, html
        self.view = client.call("view", source=name)

    def act(self, command, /, **arguments):
        self.view = self.client.call(command, source=self.view["name"], **arguments)

    def here(self, command, /, **arguments):
        self.act(command, page=self.view["shown"], **arguments)

    def at(self, text, after=""):
        start = self.html.index(text, self.html.index(after) + len(after))
        return start, start + len(text)

    def pick(self, text, after=""):
        return dict(zip(("lo", "hi"), self.at(text, after), strict=True))

    def add(self, name, text, after="", parent=(), kind="field"):
        self.here("add-field", pick=self.pick(text, after), name=name, parent=parent, kind=kind)

    def label(self, path, text, after=""):
        self.here("label", pick=self.pick(text, after), path=path.split("."))

    def rows(self, *path):
        (table,) = (each for each in self.view["tables"] if each["path"] == list(path))
        return [tuple(cell and cell["text"] for cell in row["cells"]) for row in table["rows"]]

    def link(self, address):
        at = self.html.rindex("<", 0, self.html.index(address))
        return {"lo": at, "hi": at + 1, "attribute": "href"}
