"""What a JOIN clause means: its kind, its conditions, and the columns that are visible after it."""

from dataclasses import replace

from sqlglot import exp

from agent.mediator.analysis.scopes import Scope
from agent.mediator.analysis.tree import From, Join, JoinKind

_BY_WORD: dict[str, JoinKind] = {
    "SEMI": "semi",
    "ANTI": "anti",
    "LEFT": "left",
    "RIGHT": "left",
    "FULL": "full",
}


def is_comma(node: exp.Join) -> bool:
    return not any(value for key, value in node.args.items() if key != "this")


def join_of(node: exp.Join, left: tuple[From, Scope], right: tuple[From, Scope]) -> tuple[Join, Scope]:
    """The clause's ON is already resolved. USING and NATURAL become equalities."""
    kind = _BY_WORD.get(node.kind) or _BY_WORD.get(node.side, "inner")
    scope = left[1].beside(right[1])
    on = [node.args["on"]] if node.args.get("on") else []
    is_understood = not node.method or (node.method == "NATURAL" and scope.is_known)
    shared = [each.name.lower() for each in node.args.get("using") or ()]
    if node.method == "NATURAL":
        shared = [name for name in dict(left[1].visible) if right[1].own(name)]
    for name in shared:
        ours, theirs = left[1].own(name), right[1].own(name)
        if ours is None or theirs is None:
            is_understood = False
            continue
        on.append(exp.EQ(this=ours.copy(), expression=theirs.copy()))
        merged = theirs if node.side == "RIGHT" else ours
        if node.side == "FULL":
            merged = exp.Anonymous(this="coalesce", expressions=[ours.copy(), theirs.copy()])
        kept = ((each, value) for each, value in scope.visible if value is not theirs)
        scope = replace(scope, visible=[(each, merged if value is ours else value) for each, value in kept])
    sides = (right[0], left[0]) if node.side == "RIGHT" else (left[0], right[0])
    return Join(kind if is_understood else "other", *sides, tuple(on)), left[1] if kind in (
        "semi",
        "anti",
    ) else scope
