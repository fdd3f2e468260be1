"""action.yml and the manual's workflows, run step by step with stand-ins for the runner, Python, pip and gh.

Git is real: the jobs and a person have clones of one bare repository. The rows are made up.
"""

import json
import os
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
import yaml
from suite_support import suite
from support import EVALSTATS, ROOT, checks, write_rows

import evalstats

pytestmark = pytest.mark.usefixtures("in_a_folder_of_its_own")

ACTION = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))
GUIDE = (ROOT / "docs/guide/ci.md").read_text("utf-8")
*WORKFLOWS, GITLAB = map(yaml.safe_load, re.findall(r"(?s)```yaml\n(.*?)```", GUIDE))
ON_A_CHANGE, ON_MAIN = (workflow["jobs"]["evals"]["steps"] for workflow in WORKFLOWS)
CHECKOUT, _, SCORE, COMMIT, *_ = ON_MAIN
FIRST_SAVE, ACCEPT, TAKE_MAINS_BASELINE = re.findall(r"(?s)```sh\n(.*?)```", GUIDE)
REPORTS = ["comment.md", "junit.xml", "report.json"]
GH = r"""
import json, os, subprocess, sys
from pathlib import Path
store, words = Path("comments.json"), sys.argv[1:]
comments = json.loads(store.read_text())
if words[:5] == ["pr", "view", "7", "--json", "comments"]:
    sys.exit(subprocess.run(["jq", "-r", words[-1]], input=json.dumps({"comments": comments}), text=True).returncode)
if os.environ["GH_TOKEN"] != "may write":
    sys.exit(1)
if words[:4] == ["pr", "comment", "7", "--body-file"]:
    url = f"https://example.com/a-b/c/pull/7#issuecomment-{len(comments)}"
    comments.append({"url": url, "viewerDidAuthor": True, "body": Path(words[-1]).read_text()})
else:
    comments[int(words[4].removeprefix("repos/a-b/c/issues/comments/"))]["body"] = Path(words[-1][6:]).read_text()
store.write_text(json.dumps(comments))
"""
# Like setup-python's build away from GitHub's own tool cache, these start only if they are told where their library is.
PYTHON_PROGRAM = """#!/bin/sh
test "${LD_LIBRARY_PATH%%:*}" = "$RUNNER_TEMP/tool cache/lib" || exit 127
"""
STAND_INS = {
    "bin/gh": f"#!{sys.executable}{GH}",
    "tool cache/bin/python": PYTHON_PROGRAM + 'mkdir -p "$3/bin"; cp "$RUNNER_TEMP/tool cache/pip" "$3/bin"',
    "tool cache/pip": PYTHON_PROGRAM + 'echo "$3" > installed; cp "$RUNNER_TEMP/tool cache/evalstats" "${0%/*}"',
    "tool cache/evalstats": PYTHON_PROGRAM + f'exec "{EVALSTATS}" "$@"',
    "run-evals": "#!/bin/sh",
}
SOMEONE_ELSES = {"url": "x-0", "viewerDidAuthor": False, "body": "<!-- evalstats: evals --> Looks fine."}
EVALS = {"e": {"kind": "score", "input": "run.jsonl", "no-regression": True}}


def passing(right):
    return checks([1] * right + [0] * (200 - right))


@pytest.fixture(autouse=True)
def repository(monkeypatch, in_a_folder_of_its_own):
    monkeypatch.setenv("RUNNER_TEMP", os.getcwd())
    suite(passing(180), EVALS, save="evals/main")
    for name, script in STAND_INS.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(script + "\n")
        Path(name).chmod(0o755)
    Path("comments.json").write_text(json.dumps([SOMEONE_ELSES]))
    Path("github_path").touch()


def runner_file(name):
    return Path(os.environ["RUNNER_TEMP"], name)


def shell(script, **variables):
    added = reversed(runner_file("github_path").read_text().splitlines())
    files = {name: runner_file(name.lower()) for name in ("GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    runner = {"RUNNER_TEMP": os.environ["RUNNER_TEMP"], "GITHUB_ACTION_PATH": "/action", **files}
    path = os.pathsep.join([*added, str(runner_file("bin")), os.defpath])
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, env={"PATH": path, **runner, **variables}, capture_output=True, text=True)


def own_shell(script):
    """On a machine where evalstats is already installed."""
    return shell(script, PATH=os.pathsep.join([str(Path(EVALSTATS).parent), os.defpath]))


def action(number=7, can_upload=True, **given):
    """The status of the first step that fails, the log, and the artifact's files and days."""
    assert given.keys() <= ACTION["inputs"].keys()
    defaults = {name: declared.get("default", "") for name, declared in ACTION["inputs"].items()}
    known = {f"inputs.{name}": value for name, value in (defaults | {"token": "may write"} | given).items()}
    known |= {"github.repository": "a-b/c", "github.event.pull_request.number": str(number)}
    known["steps.python.outputs.python-path"] = str(runner_file("tool cache/bin/python"))
    known["steps.upload.outputs.artifact-url"] = "ARTIFACT" if can_upload else ""
    result = SimpleNamespace(status=0, log="", uploaded=[], days=None)

    def filled(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda name: known[name[1]], text)

    for step in ACTION["runs"]["steps"]:
        if step.get("id") == "upload" and can_upload:
            result.uploaded = sorted(os.listdir(filled(step["with"]["path"])))
            result.days = filled(step["with"]["retention-days"])
        elif step.get("id") == "upload":
            result.status = 0 if step.get("continue-on-error") else 1
        elif "run" in step and ("if" not in step or number):
            runner_file("github_output").write_text("")
            done = shell(step["run"], **{name: filled(value) for name, value in step["env"].items()})
            result.status, result.log = done.returncode, result.log + done.stdout
            outputs = (line.split("=", 1) for line in runner_file("github_output").read_text().splitlines())
            known |= {f"steps.{step['id']}.outputs.{name}": value for name, value in outputs}
        if result.status:
            break
    return result


def job(steps, number):
    """The status of each step that calls a script or this action."""
    statuses = []
    for step in steps:
        if any(statuses) and step.get("if") != "${{ !cancelled() }}":
            continue
        if "run" in step:
            statuses.append(shell(step["run"]).returncode)
        elif "evalstats" in step["uses"]:
            statuses.append(action(number, **step["with"]).status)
    return statuses


def comments():
    return [comment["body"] for comment in json.loads(runner_file("comments.json").read_text())]


def test_a_pull_request_has_one_comment_that_follows_its_runs():
    assert job(ON_A_CHANGE, 7) == [0, 0]
    assert "Passed" in comments()[1]
    write_rows(Path("run.jsonl"), passing(100))
    assert action(baseline="evals/main").status == 1
    theirs, ours = comments()
    assert theirs == SOMEONE_ELSES["body"]
    assert "1 of 1 eval failed" in ours
    assert Path("github_step_summary").read_text().endswith(ours.partition("\n\n")[2])


def test_whole_rows_are_neither_written_nor_uploaded_by_default():
    result = action(baseline="evals/main")
    assert result.uploaded == REPORTS
    assert list(Path().rglob("*.html")) == []
    assert "ARTIFACT" not in comments()[1]
    assert result.days == "7"


def test_the_explorer_is_uploaded_on_request_for_the_days_given():
    result = action(baseline="evals/main", explorer="true", **{"retention-days": "2"})
    assert result.uploaded == sorted([*REPORTS, "explorer.html"])
    assert result.days == "2"
    assert "(ARTIFACT)" in comments()[1]


@pytest.mark.parametrize(
    ("name", "value"), [("explorer", "yes"), *(("retention-days", days) for days in ("", "0", "a week", "1.5"))]
)
def test_an_input_that_cannot_be_read_is_refused_before_anything_is_uploaded(name, value):
    result = action(baseline="evals/main", **{name: value})
    assert result.status == 2
    assert result.log.startswith(f"::error::The input {name} must be")
    assert result.uploaded == []


@pytest.mark.parametrize(("right", "status", "verdict"), [(180, 0, "Passed"), (100, 1, "1 of 1 eval failed")])
def test_a_failed_upload_keeps_the_summary_the_comment_and_the_verdict(right, status, verdict):
    write_rows(Path("run.jsonl"), passing(right))
    result = action(baseline="evals/main", explorer="true", can_upload=False)
    assert result.status == status
    assert verdict in Path("github_step_summary").read_text()
    assert verdict in comments()[1]
    assert "Download" not in comments()[1]
    assert "::warning::The reports were not uploaded" in result.log


def test_inputs_are_never_run_and_a_suite_that_cannot_start_fails_with_a_comment():
    hostile = '"; touch canary; $(touch canary) `touch canary`'
    result = action(suite=hostile, baseline=hostile, name=hostile, extras="math,parquet")
    assert result.status == 2
    assert result.uploaded == ["comment.md"]
    assert not Path("canary").exists()
    assert "did not run" in comments()[1]
    assert Path("installed").read_text() == "/action[math,parquet]\n"
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


def test_a_token_that_cannot_comment_fails_nothing():
    assert action(baseline="evals/main", token="a fork's").status == 0
    assert len(comments()) == 1


def test_later_steps_get_the_command_and_keep_their_own_python():
    before = shell("command -v python python3 pip").stdout
    action(baseline="evals/main")
    assert shell("evalstats --version", LD_LIBRARY_PATH="/their/lib").returncode == 0
    assert shell("command -v python python3 pip").stdout == before
    (setup,) = (step for step in ACTION["runs"]["steps"] if step.get("id") == "python")
    assert setup["with"]["update-environment"] is False


def git(command, folder="."):
    done = shell(f"git -C {folder} -c user.name=Ada -c user.email=ada@example.com {command}")
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture
def origin():
    """A bare repository with a suite and its baseline, and a person's clone of it in this folder."""
    git("init --bare --initial-branch=main origin.git")
    git("init --initial-branch=main")
    git("remote add origin origin.git")
    git("add evals.yaml evals/main run.jsonl run-evals")
    git("commit -m Start")
    git("push origin main")


def merge(right, accept=None):
    """A person pushes code that gets this many items right."""
    git("pull origin main")
    write_rows(Path("run.jsonl"), passing(right))
    if accept:
        evalstats.run(save="evals/main", accept=accept)
    git("add run.jsonl evals/main")
    git(f"commit --allow-empty -m 'Get {right} right'")
    git("push origin main")
    return git("rev-parse HEAD")


def check_out(clone, pushed):
    """As actions/checkout does: one commit deep, and at the commit that started the job unless it is given a ref."""
    git(f"init {clone}")
    git(f"remote add origin {Path('origin.git').resolve().as_uri()}", clone)
    git(f"fetch --depth 1 origin {CHECKOUT.get('with', {}).get('ref', pushed)}", clone)
    git("checkout -B main FETCH_HEAD", clone)


def score(clone, pushed):
    """The job up to its commit. The action's run is made in this process, which is quicker."""
    check_out(clone, pushed)
    with chdir(clone):
        assert evalstats.run(**SCORE["with"]).passed


def commit(clone):
    with chdir(clone):
        return shell(COMMIT["run"])


def on_main():
    """How many items the baseline has right, and each run of the history."""
    git("pull origin main")
    baseline = evalstats.run(baseline="evals/main").evals["e"].systems[0]
    runs = [json.loads(path.read_text()) for path in Path("evals/history").glob("*")]
    history = [run["evals"]["e"]["metrics"]["pass_rate"] for run in sorted(runs, key=lambda run: run["time"])]
    saved = baseline.metrics["pass_rate"].point_estimate
    return round(200 * saved), [round(200 * rate["point_estimate"]) for rate in history]


def test_the_main_branch_records_a_run_that_fails_and_keeps_its_baseline(origin):
    check_out("job", merge(100))
    with chdir("job"):
        assert job(ON_MAIN, None) == [0, 1, 0, 0]
    assert on_main() == (180, [100])
    assert Path("job/history.html").exists()
    assert len(comments()) == 1


def test_two_merges_close_together_are_both_recorded(origin):
    score("first", merge(182))
    second = merge(184)
    assert commit("first").returncode == 0
    score("second", second)
    assert commit("second").returncode == 0
    assert on_main() == (184, [182, 184])
    assert WORKFLOWS[1]["concurrency"] == "evals-on-main"


def test_an_old_job_that_is_run_again_tests_the_newest_commit(origin):
    old = merge(182)
    score("new", merge(184))
    commit("new")
    score("again", old)
    assert commit("again").returncode == 0
    assert on_main() == (184, [184, 184])


def test_an_older_run_that_ends_last_warns_and_leaves_the_newer_baseline(origin):
    score("older", merge(182))
    score("newer", merge(184))
    commit("newer")
    assert "::warning::The baseline changed" in commit("older").stdout
    assert on_main() == (184, [182, 184])


def test_a_drop_that_is_accepted_during_a_run_stays_the_baseline(origin):
    score("job", merge(182))
    merge(150, accept="a cheaper model")
    assert commit("job").returncode == 0
    assert on_main() == (150, [182])


def test_a_push_between_the_jobs_fetch_and_its_push_is_kept(origin):
    score("job", merge(182))
    Path("notes.txt").write_text("mine")
    git("add notes.txt")
    git("commit -m 'Add notes'")
    hook = Path("job/.git/hooks/pre-push")
    hook.write_text('#!/bin/sh\nrm "$0"; git -C .. push origin main\n')
    hook.chmod(0o755)
    assert commit("job").returncode == 0
    assert git("show main:notes.txt", "origin.git") == "mine"
    assert on_main() == (182, [182])


def test_a_history_that_is_shortened_during_a_run_stays_short(origin):
    score("first", merge(182))
    commit("first")
    score("second", merge(184))
    git("rm -r evals/history")
    merge(184)
    commit("second")
    assert on_main() == (184, [184])


def test_a_run_that_changes_nothing_commits_only_its_history(origin):
    pushed = merge(180)
    score("job", pushed)
    for name in ("run.jsonl", "evals/raw-answers.jsonl"):
        Path("job", name).write_text("written by run-evals")
    assert commit("job").returncode == 0
    assert re.fullmatch(r"A\tevals/history/\S+", git(f"diff --name-status {pushed} main", "origin.git"))


def test_a_job_that_scored_nothing_commits_nothing(origin):
    pushed = merge(182)
    check_out("job", pushed)
    assert commit("job").returncode == 0
    assert git("rev-parse main", "origin.git") == pushed


def test_a_push_that_is_refused_fails_the_job(origin):
    score("job", merge(182))
    hook = Path("origin.git/hooks/pre-receive")
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    assert commit("job").returncode == 1


def test_a_drop_is_accepted_again_after_the_baseline_moved_on_main(origin):
    score("job", merge(182))
    write_rows(Path("run.jsonl"), passing(150))
    evalstats.run(save="evals/main", accept="a cheaper model")
    git("commit -am 'Use a cheaper model'")
    commit("job")
    git("fetch origin")
    assert "CONFLICT" in git("merge origin/main || true")
    assert own_shell(TAKE_MAINS_BASELINE + ACCEPT).returncode == 0
    git("commit --no-edit")
    git("push origin main")
    assert on_main() == (150, [182])
    assert json.loads(Path("evals/main/e.eval.json").read_text())["accepted"]["reason"] == "a cheaper model"


def test_gitlabs_job_fails_on_a_drop_and_leaves_its_artifacts():
    git("init")
    assert own_shell("rm -r evals\n" + FIRST_SAVE).returncode == 0
    write_rows(Path("run.jsonl"), passing(100))
    _install, *script = GITLAB["evals"]["script"]
    artifacts = GITLAB["evals"]["artifacts"]
    assert own_shell("\n".join(script)).returncode == 1
    assert ElementTree.parse(artifacts["reports"]["junit"]).getroot().get("failures") == "1"
    assert all(Path(path).exists() for path in artifacts["paths"])


def test_the_manual_has_every_input():
    assert [name for name in (*ACTION["inputs"], *ACTION["outputs"]) if f"`{name}`" not in GUIDE] == []
