"""One entry of `sources:` made into a Source, with the checks that span several of its keys."""

from pathlib import Path

from sources.config.document import Document, nearest
from sources.config.logins import Login, with_login
from sources.config.model import (
    FollowPages,
    FormPages,
    HttpConfig,
    NextButton,
    PostPages,
    SourceConfig,
    SqlValues,
    UntrustedHttp,
    WarcPages,
)
from sources.config.templates import addresses, paging_placeholder, placeholders, step_templates, templates
from sources.files import is_archive, is_known_protocol, is_remote
from sources.problems import ConfigError
from sources.schema import Follow, Input, Source
from sources.web.urls import is_web


def make_source(
    name: str,
    config: SourceConfig,
    http: HttpConfig,
    locale: str | None,
    folder: Path,
    document: Document,
    login: Login | None = None,
) -> Source:
    def mistake(message: str, *place: str) -> ConfigError:
        return ConfigError(f"{document.where('sources', name, *place)}: {message}")

    names = list(dict.fromkeys(each for text in templates(config.pages) for each in placeholders(text)))
    if counter := paging_placeholder(config):
        if not isinstance(config.pages, list | PostPages):
            raise mistake(
                "this `next` needs `pages` to be a URL or a `post`. Use a link or a button.", "next"
            )
        if counter not in names or counter in config.inputs:
            raise mistake(f"`next` sets {{{counter}}}, so `pages` must have it and `inputs` not.", "next")
        names.remove(counter)
    in_pages = set(names)
    for each in (each for text in step_templates(config.render) for each in placeholders(text)):
        if each == counter or isinstance(config.pages, FollowPages):
            why = "`next` sets it" if each == counter else "a source that follows links has no inputs"
            raise mistake(f"a step cannot have {{{each}}}: {why}.", "render", "steps")
        names += [each] * (each not in names)
    for key in ("inputs", "sample"):
        for given in getattr(config, key):
            if given not in names and not (key == "sample" and isinstance(config.pages, FollowPages)):
                raise mistake(f"`pages` has no {{{given}}}. {nearest(given, names)}", key, given)
    if len(addresses(config.pages)) > 1:
        for address in addresses(config.pages):
            if lacking := in_pages - set(placeholders(address)):
                raise mistake(f"{address} lacks {{{min(lacking)}}}. Every entry needs each input.", "pages")

    for address in addresses(config.pages):
        archived = isinstance(config.pages, WarcPages) or is_archive(address)
        if (is_web(address) or address.startswith("${")) and not archived:
            continue
        is_site = address.lower().startswith("ftp://") and not archived  # fsspec would keep no rate limit
        if is_site or not isinstance(config.pages, list | WarcPages) or not is_known_protocol(address):
            raise mistake(f"{address} must begin with http:// or https://.", "pages")
        if config.render and (archived or is_remote(address)):
            raise mistake("`render` needs live pages, or pages in local files of their own.", "render")
        if config.next:
            raise mistake("`next` needs live pages. Name all the saved ones with a glob instead.", "next")
    if config.base_url is not None and not is_web(config.base_url):
        raise mistake("`base_url` must begin with http:// or https://.", "base_url")

    follow = None
    if isinstance(config.pages, FollowPages):
        table, _, column = config.pages.follow.partition(".")
        if not table or not column:
            raise mistake("`follow` takes a table and a column, like guide_results.link.", "pages")
        if config.max_pages and not config.next:
            raise mistake("`max_pages` limits `next`. To follow fewer links, follow a view.", "max_pages")
        follow = Follow(table, column)

    http = http.overlaid(config.http)
    http = http.model_copy(update={"allow_hosts": http.allow_hosts + config.allow_hosts})
    if config.untrusted:
        live = isinstance(config.pages, list | FollowPages) and all(map(is_web, addresses(config.pages)))
        if not live or any("${" in each or is_archive(each) for each in addresses(config.pages)):
            raise mistake("an `untrusted` source reads only http(s) pages, and no ${VARIABLE}.", "pages")
        if config.render or config.login or config.http.headers:
            raise mistake("an `untrusted` source has no `render`, `login` or `headers`.", "untrusted")
        http, login = UntrustedHttp.of(http, config.allow_hosts), None
    if login and _may_keep_state(config) and "concurrency" not in config.http.model_fields_set:
        http = http.model_copy(update={"concurrency": 1})  # a login has one session, so searches take turns
    http = with_login(http, login)
    inputs = tuple(_input(each, config.inputs.get(each)) for each in names)
    where = document.where("sources", name)
    return Source(name, config, http, config.locale or locale, folder, where, inputs, follow)


def _may_keep_state(config: SourceConfig) -> bool:
    """Whether the site may remember a search from one request of a chain to the next."""
    return isinstance(config.pages, FormPages | PostPages) or isinstance(config.next, str | NextButton)


def _input(name: str, values: list[str] | SqlValues | None) -> Input:
    if isinstance(values, SqlValues):
        return Input(name, sql=values.sql)
    return Input(name, None if values is None else tuple(dict.fromkeys(values)))
