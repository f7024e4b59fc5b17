"""A page's tree with its tables and the data in its scripts, for finding values without rules."""

from wrappers.page.app_data import FRAMEWORKS, app_markup, app_scripts
from wrappers.page.builder import open_scripts, parse
from wrappers.page.elements import Element


def whole_tree(text: str, *, json_only: bool, apps: bool = False) -> Element:
    """The text should be `as_shown`. With `apps`, Next.js and Nuxt data stands under its first script."""
    root = parse(text)
    root.source = text
    decoded = {
        script.start(): "" if number else app_markup(text, framework)
        for framework in (FRAMEWORKS if apps else ())
        for number, script in enumerate(app_scripts(text, framework))
    }
    open_scripts(root, text, decoded, json_only=json_only)
    return root
