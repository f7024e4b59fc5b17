"""A site behind a login: four pages of three rows, each row with a page of its own."""

import secrets
import threading

from tests.sources.loopback import Reply, redirect
from tests.sources.project import details, listing

PASSWORD = "c0rrect h&rse/é"
FORM = """<html><title>Sign in</title><form method=post action=/enter><input type=hidden name=token value=t0>
<input name=user><input type=password name=password><button>Sign in</button></form></html>"""
NAMES = [f"{letter}{page}" for page in range(1, 5) for letter in "abc"]


class Office:
    """A session serves `lifetime` pages. After that a request gets `turned_away`."""

    def __init__(self, site):
        self.site = site
        self.lifetime = 1000
        self.turned_away = lambda hit: redirect(f"/enter?back={hit.path}")
        self.refusal = FORM
        self.page = self.usual_page
        self.sessions = {}
        self._lock = threading.Lock()
        site.routes |= {
            "/enter": self._enter,
            "*": self._guarded,
            "/robots.txt": "User-agent: *\nDisallow: /enter",
        }

    @property
    def tries(self):
        return sum(hit.method == "POST" and hit.path == "/enter" for hit in self.site.hits)

    def entry(self, keys=""):
        return (
            f'{{form: "{self.site.url}/enter", fields: {{user: clerk, password: "${{PASSWORD}}"}}, {keys}}}'
        )

    def new_session(self):
        self.sessions[session := secrets.token_hex(12)] = self.lifetime
        return session

    def usual_page(self, hit):
        if hit.path.startswith("/r/"):
            return details(hit)
        number = int(hit.query.get("page", 1))
        return listing(
            *NAMES[3 * number - 3 : 3 * number], next=f"/list?page={number + 1}" if number < 4 else None
        )

    def _enter(self, hit):
        if hit.method == "GET":
            return Reply(FORM, headers={"Set-Cookie": "seen=1"})
        if hit.form != {"token": "t0", "user": "clerk", "password": PASSWORD} or not hit.headers["Cookie"]:
            return self.refusal
        return redirect("/welcome", **{"Set-Cookie": f"sid={self.new_session()}; HttpOnly"})

    def _guarded(self, hit):
        if hit.path in ("/welcome", "/favicon.ico"):
            return None
        with self._lock:
            left = self.sessions.get(session := session_of(hit), 0)
            if left:
                self.sessions[session] -= 1
        return self.page(hit) if left else self.turned_away(hit)


def session_of(hit):
    return (hit.headers["Cookie"] or "").partition("sid=")[2].partition(";")[0]
