"""What a report says about result sets."""

from evalstats.kinds.sets import FAILURES
from evalstats.layout.words import Failures, Words

_WHY = Failures(
    "sets", FAILURES, "--mistakes FILE lists the missing and extra rows. --ignore-names compares columns by position."
)
WORDS = Words({"set_match": "result sets match"}, _WHY)
