"""A stock Django site over HTTPS on loopback: its admin, and a search that is posted. It prints its port.

python -m tests.sources.django_site FOLDER CERTIFICATE
"""

import ssl
import sys
from pathlib import Path

import django
from django.conf import settings

PASSWORD = "tr0ub4dor&3"
USERS = [f"user{number:02}" for number in range(29)]
SEARCH = """<html><title>Guide</title><ul>{% for name in page %}<li><b>{{ name }}</b></li>{% endfor %}</ul>
<form method="post">{% csrf_token %}{{ form }}<button>Search</button>
<button name="page" value="{{ page.number|add:1 }}" {{ page.has_next|yesno:",disabled" }}>Next</button>
</form></html>"""
urlpatterns = []


def configure(folder):
    apps = ["admin", "auth", "contenttypes", "sessions", "messages"]
    processors = ["template.context_processors.request", "contrib.auth.context_processors.auth"]
    settings.configure(
        SECRET_KEY="for tests only",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        STATIC_URL="/static/",
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "site.sqlite"}},
        INSTALLED_APPS=[f"django.contrib.{each}" for each in apps],
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": [f"django.{each}" for each in processors]},
            }
        ],
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        SESSION_COOKIE_SECURE=True,
        CSRF_COOKIE_SECURE=True,
    )
    django.setup()


def populate(folder):
    """Each try at a password is a line of the file `logins`. If `expire` exists, page 2 ends sessions."""
    from django import forms
    from django.contrib import admin
    from django.contrib.auth import signals
    from django.contrib.auth.models import User
    from django.contrib.sessions.models import Session
    from django.core.management import call_command
    from django.core.paginator import Paginator
    from django.core.signals import request_started
    from django.http import HttpResponse
    from django.template import RequestContext, Template
    from django.urls import path

    class Search(forms.Form):
        name = forms.CharField(required=False)

    def search(request):
        names = [each for each in USERS if request.POST.get("name", "?") in each]
        page = Paginator(names, 4).get_page(request.POST.get("page"))
        return HttpResponse(
            Template(SEARCH).render(RequestContext(request, {"form": Search(request.POST), "page": page}))
        )

    def note(**_):
        with (folder / "logins").open("a") as file:
            file.write("tried\n")

    def expire(environ, **_):
        if environ["QUERY_STRING"] == "p=2" and (folder / "expire").exists():
            (folder / "expire").unlink()
            Session.objects.all().delete()

    call_command("migrate", verbosity=0)
    User.objects.bulk_create(User(username=name, email=f"{name}@town.example") for name in USERS)
    User.objects.create_superuser("clerk", "clerk@town.example", PASSWORD)
    admin.site.get_model_admin(User).list_per_page = 10
    signals.user_logged_in.connect(note, weak=False)
    signals.user_login_failed.connect(note, weak=False)
    request_started.connect(expire, weak=False)
    urlpatterns.extend([path("admin/", admin.site.urls), path("search/", search)])


def serve(certificate):
    from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
    from django.core.wsgi import get_wsgi_application

    server, context = (
        ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler),
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
    )
    context.load_cert_chain(certificate, certificate.with_suffix(".key"))
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.base_environ["HTTPS"] = "on"
    server.set_app(get_wsgi_application())
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    folder, certificate = map(Path, sys.argv[1:])
    configure(folder)
    populate(folder)
    serve(certificate)
