"""Model-written CSS selectors for corpus sites, in selectolax and in parsel. Each parses a page once."""

import re

from parsel import Selector
from selectolax.lexbor import LexborHTMLParser

# Every eighth site by name, less two that need more than a selector for each of title, ingredient and step.
RECIPES = {
    "177milkstreet.com": (
        "h1",
        "[class*=RecipeBodyContent_inner] > div:first-child li",
        "[class*=RecipeBodyContent_instructions__] p[data-p]",
    ),
    "cleaneatingkitchen.com": (
        "h2.tasty-recipes-title",
        ".tasty-recipes-ingredients li",
        ".tasty-recipes-instructions li",
    ),
    "erinliveswhole.com": (
        "h2.tasty-recipes-title",
        ".tasty-recipes-ingredients li",
        ".tasty-recipes-instructions li",
    ),
    "jamieoliver.com": ("h1", ".ingredients-rich-text p", ".rich-text--justify-center > ol > li"),
    "lidiasitaly.com": ("h1", ".box-ingredients li", ".recipe-text p"),
    "mob.co.uk": ("h1", ".Recipe__ingredients div[class*='last-child)]:border-b']", ".Step__description"),
    "pickuplimes.com": ("h1", "ul[class*=ingredient-list-] div.ingredient-container", "span.direction"),
    "tudogostoso.com.br": ("h1", "li.recipe-ingredients-item", ".recipe-steps-text"),
}
_PLACE = re.compile(r"\(([^,()]*), ([^)]*)\)")
_AMOUNT = re.compile(r"([\d.,]+)\s+(.*)")
_BOOK_FACTS = {"ISBN-13": "isbn_13", "Publisher": "publisher", "Vendor": "publisher"}
_BOOK_FACTS |= {"Date": "publication_date", "Publication Date": "publication_date"}


def _tidy(text):
    return " ".join(text.split()) if text else None


def _book(title, author, facts):
    book = {"author": _tidy(author), "isbn_13": None, "publication_date": None, "publisher": None}
    for caption, value in facts:
        if name := _BOOK_FACTS.get(caption.rstrip(":")):
            book[name] = _tidy(value)
    return book | {"title": _tidy(title)}


def _rates(amount, result, rate, date):
    values = (*_AMOUNT.match(amount).groups(), *_AMOUNT.match(result).groups())
    row = dict(zip(("amount", "currency", "result", "target"), values, strict=True))
    return [row | {"rate": rate.partition(": ")[2], "date": date.partition(": ")[2]}]


def _inn(url, name, text):
    city, state = found.groups() if (found := _PLACE.search(text or "")) else (None, None)
    return {"url": url, "name": name, "city": city, "state": state}


def _text(node):
    return _tidy(node.text()) if node else None


def _after(node):
    return _tidy(node.next.text_content) if node.next else None


class Selectolax:
    parse = LexborHTMLParser

    def recipe(self, page, title, ingredient, step):
        return {
            "title": _text(page.css_first(title)),
            "ingredients": [_text(node) for node in page.css(ingredient)],
            "steps": [_text(node) for node in page.css(step)],
        }

    def booksamillion(self, page):
        facts = [(one.text(), one.next.text_content[1:]) for one in page.css("ul.overview-details strong")]
        title = page.css_first("div.details h2").text(deep=False)
        return _book(title, _text(page.css_first("h3.author a")), facts)

    def christianbook(self, page):
        facts = [(one.text(), _after(one)) for one in page.css("td > b")]
        return _book(_text(page.css_first("h1")), _text(page.css_first(".product-author a")), facts)

    def s1(self, page):
        pairs = zip(page.css("nobr > b + a"), page.css("nobr > i"), strict=False)
        return [
            {"price": a.prev.prev.text()[1:], "url": a.attrs["href"], "product": _text(a), "maker": _text(i)}
            for a, i in pairs
        ]

    def s5(self, page):
        return [{"url": a.attrs["href"], "title": _text(a)} for a in page.css("ol a")]

    def s7(self, page):
        def inns(h2):
            node = h2.next
            while node and node.tag != "ul":
                node = node.next
            return [_inn(a.attrs["href"], _text(a), _after(a)) for a in node.css("li > a")] if node else []

        return [{"heading": h2.text().split()[0], "entries": inns(h2)} for h2 in page.css("h2")]

    def s8(self, page):
        return [
            {"url": a.attrs["href"], "title": _text(a), "date": _text(a.next.next)}
            for a in page.css("font[color='#009933'] + a")
        ]

    def s12(self, page):
        return [{"url": a.attrs["href"], "title": _text(a)} for a in page.css("a[href^='/wg/places/']")]

    def s14(self, page):
        return [
            {"score": a.prev.text_content.split()[-1], "url": a.attrs["href"], "title": _text(a)}
            for a in page.css("pre a")
        ]

    def s17(self, page):
        days = []
        for node in page.css("dt, dd > a"):
            if node.tag == "dt":
                days.append({"date": _text(node), "entries": []})
            else:
                days[-1]["entries"].append({"url": node.attrs["href"], "title": _text(node)})
        return days

    def s20(self, page):
        rows = []
        for image, a, dd in zip(page.css("dt > img"), page.css("dt > a"), page.css("dd"), strict=False):
            score, size, kind = map(_text, dd.css("b")[:3])
            link = {"icon": image.attrs["src"], "url": a.attrs["href"], "name": _text(a)}
            rows.append(link | {"score": score, "size": size, "kind": kind})
        return rows

    def s22(self, page):
        return [
            {"url": a.attrs["href"], "book": _text(a), "text": _after(a.parent)}
            for a in page.css("body > b > a[href*=surround]")
        ]

    def s27(self, page):
        amount, _, result, *rest = map(_text, page.css("table[valign] table font"))
        return _rates(amount, result, *rest[:2])

    def s28(self, page):
        return [{"url": a.attrs["href"], "rating": _after(a).split()[-1]} for a in page.css("dt a")]


def _string(selector):
    return selector.xpath("normalize-space()").get()


def _all(page, query):
    return [_tidy(text) for text in page.css(query).getall()]


def _rows(**columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=False)]


def _following(page, path):
    return [_tidy(text) for text in page.xpath(f"{path}/following-sibling::text()[1]").getall()]


class Parsel:
    parse = Selector

    def recipe(self, page, title, ingredient, step):
        return {
            "title": _string(page.css(title)),
            "ingredients": page.css(ingredient).xpath("normalize-space()").getall(),
            "steps": page.css(step).xpath("normalize-space()").getall(),
        }

    def booksamillion(self, page):
        facts = [text.partition(":")[::2] for text in map(_string, page.css("ul.overview-details li"))]
        return _book(page.css("div.details h2::text").get(), page.css("h3.author a::text").get(), facts)

    def christianbook(self, page):
        bold = "//td[b='Vendor:' or b='ISBN-13:']/b"
        facts = zip(page.xpath(f"{bold}/text()").getall(), _following(page, bold), strict=False)
        return _book(page.css("h1::text").get(), page.css(".product-author a::text").get(), facts)

    def s1(self, page):
        return _rows(
            price=page.css("nobr > b::text").re(r"\$(.*)"),
            url=_all(page, "nobr > b + a::attr(href)"),
            product=_all(page, "nobr > b + a::text"),
            maker=_all(page, "nobr > i::text"),
        )

    def s5(self, page):
        return _rows(url=_all(page, "ol a::attr(href)"), title=_all(page, "ol a strong::text"))

    def s7(self, page):
        def inns(ul):
            columns = _all(ul, "li > a::attr(href)"), _all(ul, "li > a::text"), _following(ul, ".//li/a")
            return list(map(_inn, *columns))

        return [
            {"heading": _string(h2).split()[0], "entries": inns(h2.xpath("following-sibling::ul[1]"))}
            for h2 in page.css("h2")
        ]

    def s8(self, page):
        link = "font[color='#009933'] + a"
        return _rows(
            url=_all(page, f"{link}::attr(href)"),
            title=_all(page, f"{link}::text"),
            date=_all(page, f"{link} + font::text"),
        )

    def s12(self, page):
        link = "a[href^='/wg/places/']"
        return _rows(url=_all(page, f"{link}::attr(href)"), title=_all(page, f"{link}::text"))

    def s14(self, page):
        return _rows(
            score=page.xpath("//pre//text()[not(parent::a)]").re(r"\d\.\d\d"),
            url=_all(page, "pre a::attr(href)"),
            title=_all(page, "pre a::text"),
        )

    def s17(self, page):
        days = []
        for node in page.css("dt > font, dd > a"):
            if url := node.attrib.get("href"):
                days[-1]["entries"].append({"url": url, "title": _string(node)})
            else:
                days.append({"date": _string(node), "entries": []})
        return days

    def s20(self, page):
        facts = _all(page, "dd > b::text")
        return _rows(
            icon=_all(page, "dt > img::attr(src)"),
            url=_all(page, "dt > a::attr(href)"),
            name=_all(page, "dt > a::text"),
            score=facts[::3],
            size=facts[1::3],
            kind=facts[2::3],
        )

    def s22(self, page):
        link = "b > a[href*=surround]"
        return _rows(
            url=_all(page, f"{link}::attr(href)"),
            book=_all(page, f"{link}::text"),
            text=_following(page, "//b[a[contains(@href, 'surround')]]"),
        )

    def s27(self, page):
        amount, _, result, *rest = _all(
            page, "table[valign] table font > b::text, table[valign] table font[size='2']::text"
        )
        return _rates(amount, result, *rest[:2])

    def s28(self, page):
        ratings = [text.split()[-1] for text in _following(page, "//dt//a")]
        return _rows(url=_all(page, "dt a::attr(href)"), rating=ratings)


def scraper(library, group, site):
    """Give a function from a page's text to a record shaped like the corpus's answers."""
    if group == "recipes":
        return lambda text: library.recipe(library.parse(text), *RECIPES[site])
    scrape = getattr(library, site)
    if group == "wien":
        return lambda text: {"rows": scrape(library.parse(text))}
    return lambda text: scrape(library.parse(text))
