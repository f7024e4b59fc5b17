"""The keys of `sources.yaml`, their types and their defaults."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from wrappers.errors import SkiptoError
from wrappers.values.types import ValueType

FORMAT = 1
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 604800, "": 1}
_BYTES = {"": 1, "b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 2**10, "mib": 2**20, "gib": 2**30}


def _quantity(value: object, units: dict[str, Any], like: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([a-z]*)", str(value).strip().lower())
    if not match or match[2] not in units:
        raise ValueError(f"{value!r} is not {like}")
    return float(match[1]) * float(units[match[2]])


def seconds(value: object) -> float:
    """Read a duration such as `90s`, `15m`, `1h`, `7d` or `forever`."""
    if value == "forever":
        return float("inf")
    return _quantity(value, _SECONDS, "a duration like 30s, 15m, 1h or 7d")


def _size(value: object) -> int:
    return int(_quantity(value, _BYTES, "a size like 500KiB or 64MiB"))


def _text(value: object) -> object:
    """Python callers pass numbers, dates and paths where the file has text."""
    return value if value is None or isinstance(value, str | list | tuple | dict) else str(value)


def _listed(value: object) -> object:
    if isinstance(value, tuple | range):
        return list(value)
    return value if isinstance(value, list) else [value]


def _locale(name: str) -> str:
    from wrappers.values.conversion import check_locale

    try:
        check_locale(name)
    except SkiptoError:
        raise ValueError(f"{name!r} is not a locale like en_US or de_DE") from None
    return name


def _by_key(keys: tuple[str, ...], otherwise: str) -> Callable[[Any], str | None]:
    """Tell the forms of a setting apart by the key that each begins with."""

    def tag(value: Any) -> str | None:
        value = vars(value) if isinstance(value, BaseModel) else value
        if not isinstance(value, dict):
            return f"<{otherwise}>"
        return next((f"<{key}>" for key in keys if key in value), None)

    return tag


def _one_of(keys: tuple[str, ...], otherwise: str) -> Discriminator:
    return Discriminator(
        _by_key(keys, otherwise),
        custom_error_type="no_form",
        custom_error_message=f"needs one of these keys: {', '.join(keys)}",
    )


Text = Annotated[str, BeforeValidator(_text)]
Texts = Annotated[list[Text], BeforeValidator(_listed)]
Seconds = Annotated[float, BeforeValidator(seconds)]
Count = Annotated[int, Field(ge=1)]
LocaleName = Annotated[str, AfterValidator(_locale)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class HttpConfig(Section):
    rate: Annotated[float, Field(gt=0)] | None = None
    concurrency: Annotated[int, Field(ge=1, le=256)] = 4
    cache: Seconds = 3600
    headers: dict[str, Text] = {}
    proxy: str | None = None
    robots: bool = True
    allow_hosts: Texts = []
    retries: Annotated[int, Field(ge=0)] = 3
    backoff: Seconds = 0.5
    max_wait: Seconds = 120
    timeout: Annotated[Seconds, Field(gt=0, le=86400)] = 60
    max_size: Annotated[int, BeforeValidator(_size)] = 32 * 2**20
    max_redirects: Annotated[int, Field(ge=0)] = 10
    max_chain: Count = 1000
    max_requests: Annotated[int, Field(ge=0)] = 5000

    def overlaid(self, own: "HttpConfig") -> "HttpConfig":
        """These settings, with those that one source sets on top."""
        changes = {key: getattr(own, key) for key in own.model_fields_set}
        replaced = {name.lower() for name in own.headers}
        kept = {name: value for name, value in self.headers.items() if name.lower() not in replaced}
        changes["headers"] = kept | own.headers
        changes["allow_hosts"] = self.allow_hosts + own.allow_hosts
        return self.model_copy(update=changes)


class UntrustedHttp(HttpConfig):
    """The settings of an `untrusted` source. It reaches only public addresses, and these hosts."""

    private_hosts: Texts = []

    @classmethod
    def of(cls, http: HttpConfig, hosts: list[str]) -> "UntrustedHttp":
        """The shared headers may hold a secret, so only the user agent is kept."""
        headers = {
            name: value
            for name, value in http.headers.items()
            if name.lower() == "user-agent" and "${" not in value
        }
        own = {"headers": headers, "allow_hosts": http.allow_hosts + hosts, "private_hosts": hosts}
        return cls.model_construct(http.model_fields_set, **(dict(http) | own))


class FollowPages(Section):
    follow: str


class SitemapPages(Section):
    sitemap: str
    match: Texts = []


class WarcPages(Section):
    warc: Annotated[Texts, Field(min_length=1)]
    match: Texts = []


class FormPages(Section):
    form: str
    fields: dict[str, Text] = {}
    name: str | None = None
    button: str | None = None


class PostPages(Section):
    post: str
    fields: dict[str, Text] = {}
    json_body: Any = Field(default=None, alias="json")


Pages = Annotated[
    Annotated[Texts, Field(min_length=1), Tag("<names>")]
    | Annotated[FollowPages, Tag("<follow>")]
    | Annotated[SitemapPages, Tag("<sitemap>")]
    | Annotated[WarcPages, Tag("<warc>")]
    | Annotated[FormPages, Tag("<form>")]
    | Annotated[PostPages, Tag("<post>")],
    _one_of(("follow", "sitemap", "warc", "form", "post"), "names"),
]


class NextButton(Section):
    button: Text


class NextNumber(Section):
    number: str
    start: int = 1
    step: Count = 1


class NextCursor(Section):
    cursor: str
    field: str
    flag: str | None = Field(default=None, alias="while")


def _link_header(name: str) -> str:
    if name.lower() != "link":
        raise ValueError(f"skipto follows only the Link header, not {name}. Write `next: {{header: Link}}`")
    return name


def _true(value: bool) -> bool:
    if not value:
        raise ValueError("must be true. If one page is meant, write `next: false`")
    return value


class NextHeader(Section):
    header: Annotated[str, AfterValidator(_link_header)]


class NextScroll(Section):
    scroll: Annotated[bool, AfterValidator(_true)]


Next = Annotated[
    Annotated[str, Tag("<field>")]
    | Annotated[NextButton, Tag("<button>")]
    | Annotated[NextNumber, Tag("<number>")]
    | Annotated[NextCursor, Tag("<cursor>")]
    | Annotated[NextHeader, Tag("<header>")]
    | Annotated[NextScroll, Tag("<scroll>")],
    _one_of(("button", "number", "cursor", "header", "scroll"), "field"),
]


def _next(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    """`next: false` says that one page is meant."""
    return False if str(value).lower() == "false" else validate(value)


if TYPE_CHECKING:
    NextOrNone = Next | Literal[False] | None
else:  # a union with False would add its own complaint to every message about `next`
    NextOrNone = Annotated[Next | None, WrapValidator(_next)]


class SqlValues(Section):
    sql: str


Values = Annotated[
    Annotated[Texts, Tag("<listed>")] | Annotated[SqlValues, Tag("<sql>")], _one_of(("sql",), "listed")
]


class ClickStep(Section):
    click: Annotated[Text, Field(min_length=1)]
    optional: bool = False


class FilledClickStep(ClickStep):
    """One whose label came from an input. It is text, and never a selector."""


class FillStep(Section):
    fill: Annotated[dict[str, Text], Field(min_length=1)]


class PressStep(Section):
    press: str


def _step(value: object) -> object:
    if not isinstance(value, dict):
        raise ValueError("a step is `{click: LABEL}`, `{fill: {LABEL: VALUE}}` or `{press: KEY}`")
    return value


Step = Annotated[
    Annotated[ClickStep, Tag("<click>")]
    | Annotated[FillStep, Tag("<fill>")]
    | Annotated[PressStep, Tag("<press>")],
    _one_of(("click", "fill", "press"), "none"),
    BeforeValidator(_step),
]


class RenderConfig(Section):
    steps: Annotated[list[Step], BeforeValidator(_listed)] = []
    wait_for: str | None = None
    wait_for_text: Text | None = None
    wait: Seconds = 0


def _render(value: object) -> object:
    words: dict[str, object] = {"true": {}, "yes": {}, "on": {}, "false": None, "no": None, "off": None}
    return words.get(str(value).lower(), value)


class CsvConfig(Section):
    separator: str | None = None
    skip: Annotated[int, Field(ge=0)] | None = None
    header: bool = True
    encoding: str | None = None


class SourceConfig(Section):
    examples: Text | None = None
    wrapper: Text | None = None
    jsonld: Text | Annotated[list[Text], Field(min_length=1, max_length=1)] | None = None
    unlabelled: Texts | None = None
    pages: Pages | None = None
    file: Text | None = None
    csv: CsvConfig = CsvConfig.model_construct()
    inputs: dict[str, Values | None] = {}
    sample: dict[str, Text] = {}
    next: NextOrNone = None
    total: str | None = None
    max_pages: Count | None = None
    missing_if: Texts = []
    empty_if: Texts = []
    allow_repeats: bool = False
    base_url: str | None = None
    login: str | None = None
    render: Annotated[RenderConfig | None, BeforeValidator(_render)] = None
    types: dict[str, ValueType] = {}
    locale: LocaleName | None = None
    allow_hosts: Texts = []
    untrusted: bool = False
    http: HttpConfig = HttpConfig.model_construct()

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.file is not None:
            extra = sorted(self.model_fields_set - {"file", "csv", "types", "locale"})
            if extra:
                raise ValueError(f"`{extra[0]}` does not go with `file`. Remove one of them")
        elif self.pages is None:
            raise ValueError("has neither `pages` nor `file`. Add `pages:` with a URL, file or glob")
        elif self.examples is not None and self.wrapper is not None:
            raise ValueError("has both `examples` and `wrapper`. Keep one")
        elif self.jsonld is not None and (self.examples or self.wrapper or not "".join(self.jsonld)):
            raise ValueError("`jsonld` takes a type, such as Recipe, and needs no `examples` or `wrapper`")
        elif "csv" in self.model_fields_set:
            raise ValueError("`csv` goes with `file`, not with `pages`. Remove it")
        elif self.render and isinstance(self.pages, FormPages | PostPages):
            raise ValueError("`render` cannot submit a form. Give `pages` the URL of the results")
        elif isinstance(self.next, NextScroll) and not self.render:
            raise ValueError("`scroll` needs a browser. Add `render: true`")
        return self


class FormLogin(Section):
    form: str
    fields: Annotated[dict[str, Text], Field(min_length=1)]
    name: str | None = None
    button: str | None = None
    allow_hosts: Texts = []
    logged_out_if: Texts = []


class CookiesLogin(Section):
    cookies: Text
    logged_out_if: Texts = []


LoginConfig = Annotated[
    Annotated[FormLogin, Tag("<login form>")] | Annotated[CookiesLogin, Tag("<cookies>")],
    Discriminator(
        lambda value: (
            "<cookies>" if isinstance(value, dict) and any("cook" in key for key in value) else "<login form>"
        )
    ),
]


class LinkSide(Section):
    table: str
    key: str
    compare: Annotated[Texts, Field(min_length=1)]


class LinkConfig(Section):
    """An entry of `links:`. In a catalog, `decisions` is an absolute path."""

    left: LinkSide
    right: LinkSide
    threshold: Annotated[float, Field(ge=0, le=1)] | None = None
    one_to_one: bool = True
    decisions: Text | None = None

    @model_validator(mode="after")
    def _sides_match(self) -> Self:
        if len(self.left.compare) != len(self.right.compare):
            raise ValueError("`compare` needs as many columns on the left as on the right, in one order")
        return self


class UnionConfig(Section):
    union: Annotated[Texts, Field(min_length=1)]


View = Annotated[
    Annotated[str, Tag("<query>")] | Annotated[UnionConfig, Tag("<union>")], _one_of(("union",), "query")
]


class HistoryConfig(Section):
    key: Annotated[Texts, Field(min_length=1)]
    track: Texts | None = None
    """None stands for every column."""
    removals: bool = True
    until: Literal["seen"] | None = None

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.until and self.removals and "removals" in self.model_fields_set:
            raise ValueError("`until: seen` reads too little to find removals. Remove it, or `removals`")
        return self


class Config(Section):
    format: Literal[1, "1"] = 1
    logins: dict[str, LoginConfig] = {}
    sources: dict[str, SourceConfig] = {}
    http: HttpConfig = HttpConfig.model_construct()
    locale: LocaleName | None = None
    memory: Annotated[int, BeforeValidator(_size), Field(ge=2**25)] = 160 * 2**20
    views: dict[str, View] = {}
    links: dict[str, LinkConfig] = {}
    expect: dict[str, Any] = {}
    history: dict[str, HistoryConfig] = {}
