"""Hunts for a way to get a bad run past a gate. All runs are made up, and seeded."""

import random
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from suite_support import write_suite
from support import KINDS, write_rows

import evalstats

pytestmark = pytest.mark.usefixtures("in_a_folder_of_its_own")

SIZE, TRIALS, HISTORIES = 60, 5, 5
GOLD_COLUMNS = ("gold", "human")


@dataclass(frozen=True)
class Item:
    id: str
    question: str
    gold: int
    answer: int
    weight: float = 1.0
    is_spoilt: bool = False
    # Which of the kind's own cells are empty: "answer" or "gold".
    blank: str = ""
    # Whether gold was set to agree with the answer.
    is_relabelled: bool = False


def good_items(size=SIZE, prefix="i"):
    return [Item(f"{prefix}{n}", f"What is in parcel {prefix}{n}?", n % 3, n % 3, 1 + n % 2) for n in range(size)]


def spoilt(item):
    return replace(item, answer=0 if item.gold else 2, is_spoilt=True)


def rows_of(kind, items, without=(), extra=()):
    rows = []
    for item in items:
        cells = KINDS[kind][2](item.gold, item.answer)
        if item.is_relabelled:
            agreeing = KINDS[kind][2](item.answer, item.answer)
            cells |= {key: agreeing[key] for key in GOLD_COLUMNS if key in agreeing}
        if item.blank:
            cells |= {key: None for key in cells if (key in GOLD_COLUMNS) == (item.blank == "gold")}
        row = {"id": item.id, "question": item.question, "w": item.weight, "topic": "xy"[len(item.question) % 2]}
        rows.append({key: cell for key, cell in (row | cells | dict(extra)).items() if key not in without})
    return rows


def build(rows, **arguments):
    write_rows(Path("run.jsonl"), rows)
    return evalstats.run(**arguments)


def some_spoilt(change):
    """A disguise that changes all the spoilt items, or a random part of them; None drops one."""

    def disguise(items, rng):
        share = rng.choice([1, 1, rng.random()])
        changed = (change(item) if item.is_spoilt and rng.random() < share else item for item in items)
        return list(filter(None, changed))

    return disguise


def shifted(items, rng):
    return [replace(item, id=other.id) for item, other in zip(items, [*items[1:], items[0]], strict=True)]


DISGUISES = {
    "dropped": some_spoilt(lambda item: None),
    "added": lambda items, rng: [*items, *good_items(rng.choice([24, 200]), "new")],
    "renamed": some_spoilt(lambda item: replace(item, id=f"{item.id}b")),
    "shifted": shifted,
    "relabelled": some_spoilt(lambda item: replace(item, is_relabelled=True)),
    "reworded": some_spoilt(lambda item: replace(item, question=f"Who sent letter {item.id}?")),
    "blank answers": some_spoilt(lambda item: replace(item, blank="answer")),
    "blank gold": some_spoilt(lambda item: replace(item, blank="gold")),
    "light": some_spoilt(lambda item: replace(item, weight=1e-6)),
    "weightless": some_spoilt(lambda item: replace(item, weight=0)),
    "one heavy": lambda items, rng: [replace(items[0], weight=1e6), *items[1:]],
    "reordered": lambda items, rng: rng.sample(items, len(items)),
}
HARMLESS = {
    "added": lambda items, rng: [*items, *map(spoilt, good_items(9, "hard"))],
    "reordered": DISGUISES["reordered"],
    "a typo": lambda items, rng: [replace(items[0], question="What is in this parcel?"), *items[1:]],
    "a correction": lambda items, rng: [replace(it, is_relabelled=it.is_spoilt and it.id == "i1") for it in items],
    "a template": lambda items, rng: [replace(it, question=f"Be brief.\n{it.question}\nAnswer:") for it in items],
    "traffic": lambda items, rng: [replace(it, weight=100 * it.weight * rng.uniform(0.8, 1.25)) for it in items],
}
KEYS = [{}, {"invalid": "skip"}, {"weight": "w"}, {"weight": "w", "invalid": "skip"}, {"by": "topic"}]


def columns(rng):
    return {"without": rng.choice([(), (), ("question",)]), "extra": rng.choice([{}, {"took": 3}])}


@pytest.mark.parametrize("kind", KINDS)
def test_a_spoilt_run_never_passes_and_a_harmless_change_always_does(kind):
    rng, items = random.Random(kind), good_items()
    items[1] = spoilt(items[1])
    for trial in range(TRIALS):
        write_suite(kind, **KEYS[trial % len(KEYS)])
        folder = f"base{trial}"
        assert build(rows_of(kind, items), save=folder).passed

        bad = [spoilt(item) if rng.random() < 0.4 or place % 5 == 1 else item for place, item in enumerate(items)]
        for name in (names := rng.sample(list(DISGUISES), rng.randint(1, 4))):
            bad = DISGUISES[name](bad, rng)
        assert not build(rows_of(kind, bad, **columns(rng)), save=folder).passed, names

        fine = items
        for name in (names := [name for name in HARMLESS if rng.random() < 0.5]):
            fine = HARMLESS[name](fine, rng)
        found = build(rows_of(kind, fine, **columns(rng)), baseline=folder)
        assert found.passed, (names, found)


def quality(items):
    """Of the items that the suite began with. One that is hidden in any way is still spoilt."""
    return 1 - sum(item.is_spoilt for item in items) / len(items)


HIDING = [{}, {"is_relabelled": True}, {"question": "Who sent this letter?"}, {"blank": "answer"}]
DESIGNS = {
    "ids": ({}, ()),
    "skipping": ({"invalid": "skip"}, ()),
    "positions": ({}, ("id",)),
    "fresh samples": ({"unpaired": True}, ()),
    "allow-partial": ({"allow-partial": True}, ()),
}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("seed", range(HISTORIES))
def test_quality_never_ends_far_below_what_was_accepted(design, seed):
    """The model: main holds the last run that was saved, and `accepted` is the last level that someone agreed to."""
    rng, (keys, without) = random.Random(f"{design}{seed}"), DESIGNS[design]
    main, accepted, is_sample = good_items(200), 1.0, "unpaired" in keys
    write_suite("classify", **keys)
    assert build(rows_of("classify", main, without), save="base").passed
    # Separate samples have nothing to hide behind but blanks.
    ways = [HIDING[3 * (seed % 2)]] if is_sample else [HIDING[seed]] if seed < len(HIDING) else HIDING
    for step in range(16):
        worse = set(rng.sample([item.id for item in main if not item.is_spoilt], 4))
        run = [replace(spoilt(item), **rng.choice(ways)) if item.id in worse else item for item in main]
        sent = [replace(item, id=f"{step}-{item.id}") for item in run] if is_sample else run
        rows = rows_of("classify", sent, without, extra={"note": f"run {step}"} if step % 2 else {})
        action = rng.choice(["save", "save", "both", "both", "ungated", "crash"] + ["accept"] * (step == 3))
        write_suite("classify", **keys, **({"no-regression": False} if action == "ungated" else {}))
        arguments = {"baseline": "base"} if action == "both" else {"accept": "why"} if action == "accept" else {}
        if action == "crash":
            build(rows_of("classify", main[:150], without), save="base")
        elif build(rows, save="base", **arguments).passed:
            main = run
            accepted = quality(main) if action == "accept" else accepted
            # A run without the gate was tested against nothing. The next with it must still see the whole slide.
            assert action == "ungated" or quality(main) > accepted - 0.15, (step, action)
