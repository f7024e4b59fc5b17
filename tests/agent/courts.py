"""Invented courts that publish the same kind of list, each in its own markup."""

from datetime import date, timedelta

PEOPLE = ["Alder", "Birch", "Castillo", "Dunmore", "Ellery", "Fairfax", "Goodwin", "Hale", "Ingram", "Joyce"]
OTHERS = ["State", "Harbor Freight Lines", "City of Norwood", "Pinecrest Bank", "Board of Education"]


def cases(seed, count=8):
    """Give the name, docket number, day and link of each."""
    return [
        (
            f"{PEOPLE[(seed + n) % len(PEOPLE)]} v. {OTHERS[(seed * 2 + n) % len(OTHERS)]}",
            f"{21 + n % 3}-CV-{1000 + 37 * seed + 113 * n}",
            date(2024, 5, 28) - timedelta(3 * n + seed),
            f"/files/{seed}-{n}.pdf",
        )
        for n in range(count)
    ]


def framed(title, body, onward=None):
    menu = "".join(
        f'<li><a href="/{word}">{word}</a></li>' for word in ("Home", "Judges", "Forms", "Contact")
    )
    link = f'<p><a rel="next" href="{onward}">Next</a></p>' if onward else ""
    return f"<html><title>{title}</title><nav><ul>{menu}</ul></nav><h1>{title}</h1>{body}{link}</html>"


def table(rows, onward=None, without=None):
    cells = {
        "Docket": lambda row: row[1],
        "Case": lambda row: f'<a href="{row[3]}">{row[0]}</a>',
        "Decided": lambda row: f"{row[2]:%B} {row[2].day}, {row[2].year}",
        "Pages": lambda row: len(row[0]),
    }
    cells.pop(without, None)
    head = "".join(f"<th>{name}</th>" for name in cells)
    body = "".join(
        f"<tr>{''.join(f'<td>{cell(row)}</td>' for cell in cells.values())}</tr>\n" for row in rows
    )
    return framed("Opinions", f"<table><tr>{head}</tr>\n{body}</table>", onward)


def cards(rows, onward=None):
    body = "".join(
        f'<div class="entry"><h3><a href="{link}">{name}</a></h3>'
        f'<p class="meta"><span class="day">{day}</span> <span class="no">{docket}</span></p></div>\n'
        for name, docket, day, link in rows
    )
    return framed("Recent decisions", f"<main>{body}</main>", onward)


def lines(rows, onward=None):
    """Three fields share one text."""
    body = "".join(
        f'<li><a href="{link}">{docket} | {name} | {day.day} {day:%B %Y}</a></li>\n'
        for name, docket, day, link in rows
    )
    return framed("Judgments", f"<ol>{body}</ol>", onward)


def two_days(rows):
    """Nothing says which of a row's days is that of the decision."""
    body = "".join(
        f'<tr><td>{docket}</td><td><a href="{link}">{name}</a></td>'
        f"<td><i>{day:%B %d, %Y}</i></td><td><b>{day - timedelta(40):%B %d, %Y}</b></td></tr>\n"
        for name, docket, day, link in rows
    )
    return framed("Rulings", f"<table>{body}</table>")


def labels(rows):
    """Those of `table`."""
    first = [
        {"name": name, "docket": docket, "decided": f"{day:%B} {day.day}, {day.year}", "link": link}
        for name, docket, day, link in rows[:3]
    ]
    return {"rows": [*first, "..."]}


SHOP = framed(
    "Kettles",
    "".join(
        f'<div class="item"><a href="/p/{n}">{name} kettle</a><b>${19 + 7 * n}.99</b></div>'
        for n, name in enumerate(["Steel", "Copper whistling", "Glass", "Travel", "Cast iron", "Gooseneck"])
    ),
)
