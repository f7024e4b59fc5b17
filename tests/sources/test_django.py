"""Real Django over HTTPS: its CSRF check, its admin's login, and its admin's paging."""

import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from agent.cli.main import main
from skipto import Agent, SkiptoError
from tests.sources.django_site import PASSWORD, USERS

ROOT = Path(__file__).parents[2]
EVERYONE = [(name,) for name in ("clerk", *USERS)]


@pytest.fixture(scope="module")
def server(tmp_path_factory, certificate):
    folder = tmp_path_factory.mktemp("django")
    command = [sys.executable, "-m", "tests.sources.django_site", folder, certificate]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield SimpleNamespace(url=f"https://127.0.0.1:{int(process.stdout.readline())}", folder=folder)
        finally:
            process.kill()


@pytest.fixture
def django(server, trusted, project, monkeypatch):
    """With the login of the manual's first example in the config."""
    monkeypatch.setenv("ADMIN_PASSWORD", PASSWORD)
    (server.folder / "logins").write_text("")
    example = re.search(
        r"```yaml\n(logins:.*?)sources:", (ROOT / "docs/logins.md").read_text("utf-8"), re.DOTALL
    )
    project.write("sources.yaml", example[1].replace("https://city.example", server.url))
    server.tries = lambda: (server.folder / "logins").read_text().count("tried")
    return server


def test_a_form_passes_the_csrf_check_and_is_paged_by_its_button(project, django):
    project.guide(f'{{form: "{django.url}/search/", fields: {{name: user1}}}}', "next: {button: Next}")
    answer = project.read()
    assert (answer.names, answer.kinds) == (USERS[10:20], [])


def test_the_admin_is_drafted_and_paged_through_an_expired_session(project, django):
    users = f"{django.url}/admin/auth/user/"
    drafted = CliRunner().invoke(main, ["init", users, "--name", "users", "-c", str(project.config)])
    assert drafted.exit_code == 0, drafted.output
    table = re.search(r"(\w+) \(10 rows\):.* username", drafted.output)[1]
    paging = f"pages: '{users}?p={{page}}', next: {{number: page}}"
    source = f"{{examples: users.examples.yaml, {paging}, login: office}}"
    project.write(
        "sources.yaml", project.config.read_text().partition("sources:")[0] + f"sources:\n  users: {source}"
    )
    (django.folder / "expire").touch()
    with Agent(project.config) as agent:
        answer = agent.query(f"SELECT username FROM {table} ORDER BY 1")
        assert (answer.fetchall(), answer.problems, django.tries()) == (EVERYONE, [], 2)


def test_the_admin_is_sent_a_wrong_password_once(project, django, monkeypatch):
    monkeypatch.setenv("ADMIN_PASSWORD", "not the one")
    with Agent(project.config) as agent:
        agent.register("users", wrapper="list.yaml", pages=f"{django.url}/admin/auth/user/", login="office")
        for _ in range(2):
            with pytest.raises(SkiptoError, match="refused the login office: it showed the form again"):
                agent.query("FROM users")
    assert django.tries() == 1
