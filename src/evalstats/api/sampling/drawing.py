"""Which items are drawn. Each has a place in the draw by a hash of its id, so every run of a set gives the same."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from evalstats.api.sampling.population import Population
from evalstats.base.errors import InputError
from evalstats.dataset.sheets.draws import AGAIN, BY_JUDGE, RANDOM, Draw, checksum_of_stratum, checksum_of_where


@dataclass(frozen=True)
class Drawing:
    # By their id, in the sheet's order.
    items: dict[str, Draw]
    # How many were drawn from each stratum.
    counts: dict[str, int]
    # How many items could have been drawn. The other rows were left out, for one of the reasons that follow.
    eligible: int
    repeated: int
    done: int
    unread: int
    unshared: int
    # How many of the drawn items were graded before, with another reply.
    regraded: int


def place_of(item: str, salt: object) -> bytes:
    return hashlib.blake2b(f"{salt} {item}".encode(errors="replace"), digest_size=8).digest()


def draw(population: Population) -> Drawing:
    options, systems, last = population.options, population.systems, population.systems[-1]
    ids, stratum = last.ids, population.strata(last.run)
    shared = set(ids).intersection(*(system.ids for system in systems))
    not_done = {item for system in systems for item, done in zip(system.ids, system.is_done, strict=True) if not done}
    rows = sorted(
        (row for row, item in enumerate(ids) if item in shared), key=lambda row: place_of(ids[row], options.seed)
    )

    groups, done_inputs = _by_input(rows, last.inputs), population.done_inputs - {None}
    sizes = Counter[str]()
    for first, own in groups.items():
        sizes[stratum[first]] += len(own)
    to_do = [
        first
        for first, own in groups.items()
        if all(ids[row] in not_done for row in own) and last.inputs[first] not in done_inputs
    ]
    again = [row for row in to_do if last.has_entry[row]]
    # A row that the judge failed on is in none of its verdicts. A random sample without such rows would be none.
    new = [row for row in to_do if not last.has_entry[row] and (stratum[row] or not population.is_by_judge)]
    if not (again or new) or (population.judge and not any(population.grades[1])):
        raise _nothing_to_draw(population, has_rows=bool(shared), is_all_done=not to_do)

    drawn = [*again, *_in_turns(new, stratum, population)][: options.n]
    how = BY_JUDGE if population.is_by_judge else f"by {options.stratify}" if options.stratify else RANDOM
    how_drawn, where = dict.fromkeys(again, AGAIN if how == RANDOM else how), checksum_of_where(options.where)
    return Drawing(
        {
            ids[row]: Draw(
                how_drawn.get(row, how), checksum_of_stratum(stratum[row]), sizes[stratum[row]], len(groups[row]), where
            )
            # In turns, the strata would show.
            for row in sorted(drawn, key=lambda row: place_of(ids[row], f"order {options.seed}"))
        },
        dict(sorted(Counter(stratum[row] for row in drawn).items())),
        eligible=len(again) + len(new),
        repeated=len(rows) - len(groups),
        done=len(groups) - len(to_do),
        unread=len(to_do) - len(again) - len(new),
        unshared=len({item for system in systems for item in system.ids}) - len(shared),
        regraded=min(len(again), options.n),
    )


def _by_input(rows: list[int], inputs: list[int | None]) -> dict[int, list[int]]:
    """The rows of each input, under the first of them. A column that is the same throughout names a prompt."""
    first_of: dict[int | None, int] = {}
    groups, is_constant = defaultdict(list), len(set(inputs)) == 1
    for row in rows:
        groups[row if is_constant or inputs[row] is None else first_of.setdefault(inputs[row], row)].append(row)
    return groups


def _in_turns(rows: list[int], stratum: list[str], population: Population) -> list[int]:
    """Every stratum gives its first row, then its second, and so on. What a small one can't give, the others share."""
    options, strata = population.options, defaultdict(list)
    for row in rows:
        strata[stratum[row]].append(row)
    if len(strata) > options.n:
        cause = f"--stratify {options.stratify} has {len(strata):,} values, and --n is only {options.n:,}"
        raise InputError(cause, "Draw more rows, or leave --stratify out.")
    turns = chain.from_iterable(zip_longest(*(strata[name] for name in sorted(strata))))
    return list(islice((row for row in turns if row is not None), options.n))


def _nothing_to_draw(population: Population, has_rows: bool, is_all_done: bool) -> InputError:
    if not has_rows:
        return InputError("the systems have no item in common", "Check --id.")
    if is_all_done:
        return InputError("the sheets of --except have done every item", "There is nothing left to draw.")
    return InputError("no row has a grade from the judge", "Check --judge, and --extract if it was given.")
