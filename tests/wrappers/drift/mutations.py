"""Seeded redesigns of the demo's sites. Each takes a seed and gives a function of a page."""

import random
import re
from string import ascii_lowercase


def _name(seed, old):
    chance = random.Random(f"{seed}{old}")
    return "".join(chance.choices(ascii_lowercase, k=7))


def renamed_classes(seed):
    def rename(found):
        return f'{found[1]}="{" ".join(_name(seed, word) for word in found[2].split())}"'

    return lambda text: re.sub(r'\b(class|id)="([^"]*)"', rename, text)


def extra_wrapping(seed):
    """Every value gets an element around it, and every list item one inside it."""
    tag = random.Random(seed).choice(["span", "font", "bdi"])

    def wrap(text):
        text = re.sub(
            r"<(td|b|i|em|h1|h3)>([^<]+)</\1>", rf'<\1><{tag} class="{_name(seed, 1)}">\2</{tag}></\1>', text
        )
        return re.sub(r"<li>(.*?)</li>", rf'<li><div class="{_name(seed, 2)}">\1</div></li>', text)

    return wrap


def table_to_divs(seed):
    def convert(text):
        tags = "table|tr|th|td|ul|ol|li"
        text = re.sub(rf"<({tags})\b[^>]*>", lambda found: f'<div class="{_name(seed, found[1])}">', text)
        return re.sub(rf"</({tags})>", "</div>", text)

    return convert


def swapped_columns(_):
    """The two parts of each result, address and entry change places."""

    def swap(text):
        text = re.sub(r'(<a href="/restaurant.*?</a>) (<span class="score">.*?</span>)', r"\2 \1", text)
        text = re.sub(r"<li>(<i>.*?</i>) (.*?)</li>", r"<li>\2 \1</li>", text)
        text = re.sub(r"(<tr><th>Food.*\n)(<tr>.*\n)", r"\2\1", text)
        return re.sub(r'<p class="where">(.*?)<br>(Phone: .*?)</p>', r'<p class="where">\2<br>\1</p>', text)

    return swap


def banner(seed):
    notice = f'<div class="{_name(seed, 0)}">We use cookies. <a href="/privacy">Read more</a></div>'
    return lambda text: text.replace("<body>", f"<body>{notice}")


def tracking(seed):
    script = f'<script>track("{_name(seed, 0)}", "<b>1</b>")</script>'
    return lambda text: re.sub(r'(class="[^"]*")', r'\1 data-track="1"', text).replace("</head>", script)


def reindented(seed):
    return lambda text: text.replace("\n", "\r\n" + " " * (seed + 2))


def restyled(_):
    return lambda text: re.sub(r"(?s)<style>.*?</style>", '<link rel="stylesheet" href="/all.css">', text)


REDESIGNS = (renamed_classes, extra_wrapping, table_to_divs, swapped_columns)
HARMLESS = (banner, tracking, reindented, restyled)
