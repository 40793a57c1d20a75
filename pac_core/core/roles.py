"""What a column's name says about it."""

import re
from collections.abc import Sequence

TIMES = re.compile(
    r".*(timestamp|datetime|unix.*time)|time|date|ts|(created|rated|updated)(at|on)?"
)
USERS = re.compile(r"(user|customer|client|viewer|member|reviewer|reader|student)s?(id)?|uid")
ITEMS = re.compile(r"(item|movie|film|product|book|song)s?(id)?|iid|isbn|asin")
COUNTS = re.compile(
    r"(n|num)?(count|weight|play|click|view|purchase|listen)s?(count)?|quantity|qty"
)
TARGETS = re.compile(r".*(rating|score|grade|label|target)s?|stars?|class|value|liked?|y")


def name_key(name: object) -> str:
    """A column's name without the differences that people do not notice."""
    return re.sub(r"[\s_-]+", "", str(name)).casefold()


def named_like(role: re.Pattern[str], names: Sequence[object]) -> int | None:
    """The position of the one name that has this role, if there is just one."""
    found = [place for place, name in enumerate(names) if role.fullmatch(name_key(name))]
    return found[0] if len(found) == 1 else None


def users_and_items(names: Sequence[str]) -> list[str]:
    """The column named like users and the one named like items, or else all the `names`."""
    user, item = named_like(USERS, names), named_like(ITEMS, names)
    return list(names) if user is None or item is None else [names[user], names[item]]


def user_axis(names: Sequence[object]) -> int | None:
    """Which of two id columns holds the users, if their names say so."""
    item, user = named_like(ITEMS, names), named_like(USERS, names)
    return 1 - item if user is None and item is not None else user


def user_axis_or_first(names: Sequence[object]) -> int:
    return user_axis(names) or 0
