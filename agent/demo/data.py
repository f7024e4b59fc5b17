"""The invented restaurants that both sites are made from. Their markup is not decided here."""

import csv
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Address:
    street: str
    city: str
    area_code: str
    phone: str


@dataclass(frozen=True)
class Restaurant:
    number: int
    addresses: tuple[Address, ...]

    # What the guide knows. It leaves out the restaurants that have no `name`.
    name: str | None
    cuisine: str | None
    food: int | None
    decor: int | None
    service: int | None
    cost: int | None
    review: str | None

    # What the listing knows. It leaves out those that have no `listed_as`.
    listed_as: str | None
    cards: tuple[str, ...]
    note: str | None

    @property
    def listed_address(self) -> Address:
        """The listing shows one branch of a chain: the one in Los Angeles."""
        return next((each for each in self.addresses if each.city == "Los Angeles"), self.addresses[0])


@cache
def restaurants() -> tuple[Restaurant, ...]:
    lines = files("agent.demo").joinpath("restaurants.csv").read_text(encoding="utf-8").splitlines()
    return tuple(_restaurant(number, row) for number, row in enumerate(csv.DictReader(lines), 101))


@cache
def a_day_later() -> tuple[Restaurant, ...]:
    """One Thai restaurant has opened, one has closed, and one is marked higher."""
    address = Address("12 Quarry Street", "Los Angeles", "213", "555-0100")
    opened = Restaurant(
        100, (address,), "Amber Lotus", "thai", 23, 18, 20, 24, "Just opened.", None, (), None
    )
    still_open = (each for each in restaurants() if each.name != "Sabai Noodles")
    return opened, *(replace(each, food=22) if each.name == "Yala" else each for each in still_open)


def _restaurant(number: int, row: dict[str, str]) -> Restaurant:
    def figure(column: str) -> int | None:
        return int(row[column]) if row[column] else None

    return Restaurant(
        number=number,
        addresses=tuple(Address(*each.split(", ")) for each in row["addresses"].split("; ")),
        name=row["name"] or None,
        cuisine=row["cuisine"] or None,
        food=figure("food"),
        decor=figure("decor"),
        service=figure("service"),
        cost=figure("cost"),
        review=row["review"] or None,
        listed_as=row["listed_as"] or None,
        cards=tuple(filter(None, row["cards"].split("; "))),
        note=row["note"] or None,
    )
