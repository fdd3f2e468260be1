"""The manual's page of errors quotes real messages, and its remedies work. All rows here are made up."""

import re

import pytest
from support import ROOT, run

QUOTED = re.findall(r"```text\n(.*)\n```", (ROOT / "docs/reference/errors.md").read_text("utf-8"))
LABELS = "id,gold,pred\n1,a,a\n2,b,b\n"
SUITE = "evals: {labels: {kind: classify, input: old}}"
# In the page's order: the files, the command that fails, and the options that mend it.
CASES = [
    ({"old": "id,category,model_says\n1,a,a\n"}, "classify old", "--gold category --pred model_says"),
    ({"old": "label,expected,pred\na,a,a\n"}, "classify old", "--gold expected"),
    ({"old": "id,gold,pred\n1,a,a\n1,a,b\n2,b,b\n"}, "classify old", "--repeats"),
    ({"old": '{"gold": "a", "pred": "a"}\n{"gold": "a", "pre'}, "classify old", None),
    ({"old": "id,gold,pred\n1,a,a\n2,b,well, b\n"}, "classify old", None),
    ({"old": "id,score\n1,good\n2,bad\n"}, "score old", "--map good=pass --map bad=fail"),
    ({"old": 'gold,pred\nB,"B\nAnswer: C"\nA,"A\nAnswer: D"\n'}, "classify old", "--pick first"),
    ({"old": "gold,prob\nspam,0.9\nham,0.2\n"}, "probs old", "--positive spam"),
    ({"old": LABELS, "new": "id,gold,pred\nq1,a,a\nq2,b,b\n"}, "classify old new", "--unpaired"),
    ({"old": "gold,pred\na,a\nb,b\n", "new": "gold,pred\na,a\nb,b\na,b\n"}, "classify old new", None),
    ({"old": LABELS, "new": "id,gold,pred\n1,b,a\n2,a,b\n"}, "classify old new", "--gold-file old"),
    (
        {"old": "id,question,passed\n1,Who?,1\n2,Why?,0\n", "new": "id,question,passed\n1,Why?,1\n2,Who?,0\n"},
        "score old new",
        "--item-input none",
    ),
    ({"old": LABELS}, "classify old --require accuracy", None),
    ({"old": LABELS, "evals.yaml": SUITE}, "run --baseline main", None),
    ({"old": LABELS, "notes.md": "My notes"}, "classify old -o notes.md", None),
]


def run_on(files, command, folder):
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return run(*command.split(), cwd=folder)


@pytest.mark.parametrize(("message", "case"), list(zip(QUOTED, CASES, strict=True)), ids=QUOTED)
def test_the_quoted_message_is_printed(message, case, tmp_path):
    files, command, _ = case
    assert message in run_on(files, command, tmp_path)[2]


@pytest.mark.parametrize(("files", "command", "remedy"), [case for case in CASES if case[2]])
def test_the_remedy_works(files, command, remedy, tmp_path):
    status, _, err = run_on(files, f"{command} {remedy}", tmp_path)
    assert status == 0, err
