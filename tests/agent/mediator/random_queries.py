"""Seeded random SQL over the town's tables. Each column has a kind, so that joins and filters often match."""

import random
from dataclasses import dataclass
from itertools import count

from tests.agent.town import CARDS, CITIES, CODES, CUISINES

_ITEM = {"name": "name", "cost": "number", "city": "city", "code": "code", "link": "url"}
_REVIEW = {"name": "name", "stars": "number", "code": "code", "chef_link": "chef", "_url": "url"}
TABLES = {
    "guide": {"cuisine": "cuisine", "_id": "#guide"},
    "guide_results": _ITEM | {"cuisine": "cuisine", "_parent_id": "#guide"},
    "review": _REVIEW | {"cuisine": "cuisine", "_id": "#review"},
    "review_cards": {"card": "card", "cuisine": "cuisine", "_url": "url", "_parent_id": "#review"},
    "chef": {"age": "number", "cuisine": "cuisine", "_url": "chef"},
    "directory_results": _ITEM,
    "entry": _REVIEW,
    "shop": {"code": "code", "title": "name", "price": "number"},
    "visited": {"id": "number", "name": "name", "cuisine": "cuisine", "code": "code"},
    "cheap": {"name": "name", "cost": "number", "cuisine": "cuisine", "link": "url", "code": "code"},
    "rated": {"name": "name", "city": "city", "cuisine": "cuisine", "stars": "number", "code": "code"},
    "everywhere": {"site": "site", "name": "name", "cost": "number", "city": "city", "code": "code"},
    "prices": {"code": "code", "price": "number"},
    "padded": {"name": "name", "cost": "number", "link": "url", "stars": "number", "code": "code"},
    "counted": {"cuisine": "cuisine", "city": "city", "places": "number"},
}
_WEIGHTS = [2, 8, 7, 2, 2, 3, 3, 2, 3, 1, 1, 1, 1, 2, 2]
# Over tables that are partly loaded, these views give rows that are not true.
VIEWS = {
    "padded": "SELECT d.name, d.cost, d.link, e.stars, e.code "
    "FROM directory_results d LEFT JOIN entry e ON e._url = d.link",
    "counted": "SELECT cuisine, city, count(*) AS places FROM rated GROUP BY cuisine, city",
}
_JOINS = ["JOIN"] * 5 + ["LEFT JOIN"] * 4 + ["RIGHT JOIN", "FULL JOIN", "SEMI JOIN", "ANTI JOIN", ","]
_TEXTS = ("name", "city", "code", "cuisine", "card")
_SAME_VALUE = [
    "[x FOR x IN [{0}]][1]",
    "list_transform([{{'f': {0}}}], lambda X: x.f)[1]",
    "({{'f': {0}}}).f",
    "struct_pack(f := {0}).f",
    "MAP {{1: {0}}}[1]",
    "CASE WHEN DATE '2026-01-31' + INTERVAL '1 mon' < DATE '2026-03-01' THEN {0} END",
    "[{0}, NULL][(5 & 3) << 0]",
]
_SAME_NUMBER = ["({0} & 7)", "({0} | 0)", "({0} << 1 >> 1)", "(~(~{0}))", "({0} ** 1)::INT", "(@({0}))"]
_KEYS = ("url", "chef", "cuisine", "code", "#guide", "#review")


@dataclass(frozen=True)
class Case:
    """The answer must be that of `whole`, or, with a limit, that many of its rows."""

    sql: str
    whole: str
    limit: int | None = None
    offset: int = 0


class Queries:
    def __init__(self, seed, url):
        self.random = random.Random(seed)
        self.numbers = count(1)
        self.ctes = {}
        self.values = {
            "cuisine": [*CUISINES, "pie"],
            "city": CITIES,
            "card": CARDS,
            "code": [*CODES, "9"],
            "site": ["guide", "directory"],
            "name": ["p0", "p1", "p2", "p3"],
            "url": [f"{url}/r/{number}" for number in range(6)],
            "chef": [f"{url}/chef/{number}" for number in range(3)],
        }

    def case(self):
        self.ctes = {}
        for number in range(self.pick([0, 0, 0, 0, 1, 2])):
            self.ctes[f"w{number}"] = self.query(1, [], ids=True)
        if self.odds(0.06):
            return self.tied() if self.odds(0.8) else self.sampled()
        sql, _ = self.query(2, [])
        if self.ctes:
            sql = f"WITH {', '.join(f'{name} AS ({body})' for name, (body, _) in self.ctes.items())} {sql}"
        if " LIMIT " in sql.rpartition(")")[2] or not self.odds(0.3):
            return Case(sql, sql)
        limit, offset = self.pick([0, 1, 2, 3, 5, 9]), self.pick([0, 0, 0, 2])
        return Case(f"{sql} LIMIT {limit} OFFSET {offset}", sql, limit, offset)

    def tied(self):
        """Ties decide which rows are joined. Whichever they are, each has its page, so no row is left."""
        key, group = self.pick(["cost // 3", "city", "cost % 2 DESC, city"]), self.pick(["city", "cost % 2"])
        over = f"OVER (PARTITION BY {group} ORDER BY {key})"
        column, table, own = self.pick([("link", "entry", "_url"), ("code", "shop", "code")])
        rows = "FROM directory_results WHERE name <> 'p4' AND code <> '9'"  # those two have no page
        neighbour = self.pick(["lag", "lead", "first_value", "last_value"])
        top = self.pick(["= 1", "= 2", "<= 2"])
        picked = self.pick(
            [
                f"SELECT {column} AS k {rows} QUALIFY row_number() {over} {top}",
                f"SELECT k FROM (SELECT {column} AS k, row_number() {over} AS n {rows}) WHERE n {top}",
                f"SELECT DISTINCT ON ({group}) {column} AS k {rows} ORDER BY {key}",
                f"SELECT {self.pick(['arg_min', 'max_by'])}({column}, cost // 3) k {rows} GROUP BY {group}",
                f"SELECT {self.pick(['first', 'last', 'any_value'])}({column} ORDER BY {key}) AS k {rows}",
                f"SELECT {self.pick(['first', 'mode'])}({column}) AS k {rows} GROUP BY {group}",
                f"SELECT {neighbour}({column}) {over} AS k {rows}",
                f"SELECT {column} AS k {rows} USING SAMPLE 4",
            ]
        )
        sql = f"SELECT count(k) - count(p.{own}) FROM ({picked}) LEFT JOIN {table} p ON p.{own} = k"
        return Case(sql, sql)

    def sampled(self):
        """The sample is drawn before WHERE. With a seed, it is the same from the same rows in one order."""
        sample = (
            f"USING SAMPLE reservoir({self.pick([3, 6, 9])} ROWS) REPEATABLE ({self.random.randrange(99)})"
        )
        rows = f"SELECT name, cuisine FROM {self.pick(['guide_results', 'review', 'cheap', 'rated'])}"
        sql = f"FROM ({rows} ORDER BY ALL) WHERE {self.test('cuisine', 'cuisine')} {sample}"
        return Case(sql, sql)

    def disguised(self, value, kind):
        """The same value, now and then by way of rarer syntax."""
        if not self.odds(0.12):
            return value
        return self.pick(_SAME_VALUE + _SAME_NUMBER * (kind == "number")).format(value)

    def picking(self, chosen, scope):
        """A column that picks one row's value, the clause that it needs, and a prefix for the select list.

        The order takes in every column shown, so ties cannot change the answer.
        """
        keys = [sql for sql, _ in chosen]
        plain = [each for each in scope if each[1][0] != "#"] or [("(1 + 1)", "number")]
        value, kind = self.pick(plain)
        order = ", ".join(f"{sql}{self.pick(['', ' DESC'])}" for sql in [*keys[::-1], value])
        over, grouped = f"OVER (PARTITION BY {keys[0]} ORDER BY {order})", f" GROUP BY {', '.join(keys)}"
        other = self.pick(plain)[0]
        top = f" QUALIFY row_number() {over} {self.pick(['= 1', '= 1', '<= 2', '> 1'])}"
        sql, clause, prefix = self.pick(
            [
                (
                    f"{self.pick(['arg_min', 'arg_max'])}({value}, [{other}::TEXT, {value}::TEXT])",
                    grouped,
                    "",
                ),
                (
                    f"{self.pick(['first', 'last', 'any_value'])}({value} ORDER BY {other}, {value})",
                    grouped,
                    "",
                ),
                (f"list({value} ORDER BY {other}, {value})[{self.pick([1, 2, -1])}]", grouped, ""),
                (f"{self.pick(['lag', 'lead', 'first_value'])}({value}) {over}", "", ""),
                (value, top, ""),
                (value, top, ""),
                (value, f" ORDER BY {order}", f"DISTINCT ON ({keys[0]}) "),
            ]
        )
        return (sql, kind), clause, prefix

    def odds(self, chance):
        return self.random.random() < chance

    def pick(self, options):
        return self.random.choice(list(options))

    def constant(self, kind):
        if self.odds(0.03) or kind.startswith("#"):
            return "NULL::INT" if kind == "number" else "NULL::VARCHAR"
        return str(self.random.randrange(5)) if kind == "number" else f"'{self.pick(self.values[kind])}'"

    def query(self, depth, outer, kinds=None, *, ids=False):
        """SQL, and the kind of each of its columns. `outer` and other scopes are lists of (SQL, kind)."""
        sql, columns = self.select(depth, outer, kinds, ids)
        if depth and self.odds(0.15):
            operator = self.pick(["UNION", "UNION ALL", "UNION ALL", "INTERSECT", "EXCEPT", "EXCEPT ALL"])
            sql = f"({sql}) {operator} ({self.select(depth - 1, outer, list(columns.values()), ids)[0]})"
        if self.odds(0.1) and not any(kind.startswith("#") for kind in columns.values()):
            keys = [f"{at}{self.pick(['', ' DESC'])}" for at in range(1, len(columns) + 1)]
            sql += f" ORDER BY {', '.join(keys)} LIMIT {self.pick([1, 3, 6])}"
        return sql, columns

    def select(self, depth, outer, kinds, ids):
        source, scope, conditions = self.source(depth, outer)
        conditions += [
            self.condition(depth, scope, outer)
            for _ in range(self.pick([0, 1, 1, 1, 2] if depth == 2 else [0, 1]))
        ]
        if outer and (tie := self.tie(scope, outer)) and self.odds(0.8):
            conditions.append(tie)
        where = f" WHERE {' AND '.join(conditions)}" if conditions else ""
        if kinds is None:
            shown = [each for each in scope if ids or not each[1].startswith("#")]
            chosen = self.random.sample(shown, min(len(shown), self.pick([1, 2, 3, 5]))) or [("1", "number")]
        else:
            chosen = [(self.of_kind(scope, kind) or self.constant(kind), kind) for kind in kinds]
        prefix = "DISTINCT " * self.odds(0.12)
        group, style = "", self.random.random() if kinds is None else 1
        if style < 0.12:
            keys = ", ".join(sql for sql, _ in chosen)
            group = f" GROUP BY {self.pick([keys, keys, 'ALL', f'ROLLUP ({keys})'])}"
            group += " HAVING count(*) > 1" * self.odds(0.2)
            chosen.append(("count(*)", "number"))
        elif style < 0.16:
            chosen = [
                ("count(*)", "number"),
                (f"max({self.of_kind(scope, 'code') or 'NULL::VARCHAR'})", "code"),
            ]
        elif style < 0.23:
            window = f"count(*) OVER ({self.pick(['', f'PARTITION BY {self.pick(chosen)[0]}'])})"
            chosen.append((window, "number"))
        elif style < 0.3 and depth:
            chosen.append((f"(SELECT count(*) FROM ({self.query(depth - 1, scope)[0]}))", "number"))
        elif style < (0.34 if depth == 2 else 0.55) and all(kind[0] != "#" for _, kind in chosen):
            picked, group, prefix = self.picking(chosen, scope)
            chosen.append(picked)
        columns = {f"{kind.strip('#')}{at}": kind for at, (_, kind) in enumerate(chosen)}
        items = ", ".join(f"{sql} AS {name}" for (sql, _), name in zip(chosen, columns, strict=True))
        sql = f"SELECT {prefix}{items} FROM {source}{where}{group}"
        return f"FROM ({sql})" if prefix.startswith("DISTINCT ON") else sql, columns

    def relation(self, depth, outer):
        alias = f"a{next(self.numbers)}"
        if self.ctes and self.odds(0.3):
            sql = self.pick(self.ctes)
            columns = self.ctes[sql][1]
        elif depth and self.odds(0.2):
            body, columns = self.query(depth - 1, outer if self.odds(0.2) else [], ids=True)
            sql = f"({body})"
        elif self.odds(0.04):
            rows = ", ".join(f"({self.constant('code')}, {self.constant('cuisine')})" for _ in range(2))
            if self.odds(0.3):
                rows = f"({self.constant('code')}, upper({self.constant('cuisine')}) COLLATE NOCASE)"
            return f"(VALUES {rows}) {alias}(code, cuisine)", alias, {"code": "code", "cuisine": "cuisine"}
        elif self.odds(0.03):
            sql, columns = f"(FROM directory_results WHERE cost > 1 LIMIT {self.pick([2, 5])})", _ITEM
        else:
            (sql,) = self.random.choices(list(TABLES), _WEIGHTS)
            columns = TABLES[sql]
            if self.odds(0.1):
                own = [(name, kind) for name, kind in columns.items()]
                sql = f"(SELECT * FROM {sql} WHERE {self.condition(0, own, [])})"
        return f"{sql} {alias}", alias, columns

    def source(self, depth, outer):
        sql, alias, columns = self.relation(depth, outer)
        scope = [(f"{alias}.{name}", kind) for name, kind in columns.items()]
        conditions = (
            [self.test(f"{alias}.code", "code", binding=True)] if "shop" in sql or "prices" in sql else []
        )
        conditions = conditions if "code" in columns and not outer else []
        joinable, first = scope, columns
        for number in range(self.pick([0, 1, 1, 1, 1, 2, 2, 3] if depth == 2 else [0, 0, 0, 1, 1, 2])):
            right, alias, columns = self.relation(depth, outer)
            added, join = [(f"{alias}.{name}", kind) for name, kind in columns.items()], self.pick(_JOINS)
            on = [self.tie(added, joinable) for _ in range(self.pick([1, 1, 1, 2]))]
            on = list(filter(None, on)) or ["true"]
            on += [self.condition(0, joinable + added, [])] * self.odds(0.15)
            shared = [name for name in columns if first.get(name) == columns[name]] if number == 0 else []
            if join == ",":
                sql, conditions, joinable = f"{sql}, {right}", conditions + on, []
            elif shared and self.odds(0.2):
                name = self.pick(shared)
                sql += f" {join} {right} USING ({name})"
                conditions += [self.test(name, columns[name])] * (self.odds(0.3) and depth < 2)
            else:
                sql += f" {join} {right} ON {' AND '.join(on)}"
            if join not in ("SEMI JOIN", "ANTI JOIN"):
                scope, joinable = scope + added, joinable + added
        return sql, scope, conditions

    def of_kind(self, scope, kind):
        fitting = [sql for sql, each in scope if each == kind]
        return self.pick(fitting) if fitting else None

    def tie(self, ours, theirs):
        pairs = [(a, b, kind) for a, kind in ours for b, other in theirs if kind == other]
        if not pairs:
            return None
        ((left, right, kind),) = self.random.choices(pairs, [6 if kind in _KEYS else 1 for *_, kind in pairs])
        if self.odds(0.1):
            right = f"coalesce({right}, {self.constant(kind)})"
        right = self.disguised(right, kind)
        if kind in _TEXTS and self.odds(0.03):
            return f"({left} IN {self.pick([f'[{right}]', f'concat({right}, {self.constant(kind)})'])})"
        operator = self.pick(["="] * 12 + ["IS NOT DISTINCT FROM", "<>", "<" if kind[0] != "#" else "="])
        return f"({left} {operator} {right})" if self.odds(0.5) else f"({right} {operator} {left})"

    def test(self, column, kind, *, binding=False):
        one, two = self.disguised(self.constant(kind), kind), self.constant(kind)
        tests = [f"{column} = {one}", f"{one} = {column}", f"{column} IN ({one}, {two})"]
        if not binding:
            tests += [f"{column} {operator} {one}" for operator in ("<>", "<", ">=", "IS DISTINCT FROM")]
            tests += [f"{column} IS NULL", f"{column} IS NOT NULL", f"{column} NOT IN ({one}, {two})"]
            tests += [f"{column} {self.pick(['IN', 'NOT IN'])} [{one}, {self.pick([two, 'NULL'])}]"]
            tests += [f"coalesce({column}, {one}) = {two}"]
        return self.pick(tests)

    def condition(self, depth, scope, outer):
        ((column, kind),) = self.random.choices(scope, [3 if kind in _KEYS[2:4] else 1 for _, kind in scope])
        style = self.random.random()
        if style < 0.16:
            parts = [self.condition(depth, scope, outer) for _ in range(2)]
            return f"({self.pick([' OR ', ' OR ', ' AND ']).join(parts)})"
        if style < 0.23:
            return f"NOT ({self.condition(depth, scope, outer)})"
        if style < 0.33 and depth:
            inner = self.query(depth - 1, scope if self.odds(0.2) else [], [kind], ids=True)[0]
            return f"{column} {self.pick(['IN', 'IN', 'NOT IN', '= ANY'])} ({inner})"
        if style < 0.41 and depth:
            inner = self.query(depth - 1, scope if self.odds(0.7) else [])[0]
            return f"{self.pick(['', '', 'NOT '])}EXISTS ({inner})"
        if style < 0.44 and depth and kind[0] != "#":
            inner = self.query(depth - 1, scope if self.odds(0.5) else [], [kind])[0]
            return f"{column} = (SELECT min(x) FROM ({inner}) AS s(x))"
        return (self.tie(scope, scope) if style < 0.5 else None) or self.test(column, kind)
