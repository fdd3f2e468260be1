"""Made-up inputs for the speed benchmark, and the bare programs that evalstats is measured beside."""

import json

import numpy as np

LABELS = ("bug", "question", "feature", "docs", "other")
SCHEMA = {
    "type": "object",
    "required": ["name", "age", "tags", "address"],
    "properties": {
        "name": {"type": "string"},
        "age": {"type": "integer", "minimum": 0},
        "tags": {"type": "array", "items": {"type": "string"}},
        "address": {"type": "object", "required": ["city"], "properties": {"city": {"type": "string"}}},
    },
}

COUNTING_LOOP = """
import collections, json, sys
pairs = collections.Counter()
for line in open(sys.argv[1]):
    row = json.loads(line)
    pairs[row["gold"], row["pred"]] += 1
"""
VALIDATING_LOOP = """
import json, sys, jsonschema
validator = jsonschema.Draft202012Validator(json.load(open(sys.argv[2])))
print(sum(validator.is_valid(json.loads(json.loads(line)["pred"])) for line in open(sys.argv[1])))
"""
PYTREC_EVAL = """
import sys, pytrec_eval
run, qrels = pytrec_eval.parse_run(open(sys.argv[1])), pytrec_eval.parse_qrel(open(sys.argv[2]))
names = {f"{stem}.1,5,10" for stem in ("ndcg_cut", "recall", "P", "success")}
names |= {"recip_rank", "map", "set_P", "set_recall", "set_F"}
queries = list(pytrec_eval.RelevanceEvaluator(qrels, names).evaluate(run).values())
print({name: sum(query[name] for query in queries) / len(queries) for name in queries[0]})
"""
IMPORTS = "import numpy, scipy.special, typer, rich.table"


def label_pairs(rows, labels, seed=0):
    """Gold and predictions as integer arrays, right about 80% of the time."""
    gold = np.random.default_rng(0).integers(labels, size=rows)
    rng = np.random.default_rng(seed + 1)
    return gold, np.where(rng.random(rows) < 0.75, gold, rng.integers(labels, size=rows))


def write_labels(path, rows, names=LABELS, seed=0):
    gold, predicted = label_pairs(rows, len(names), seed)
    with open(path, "w") as file:
        file.writelines(
            f'{{"id": "item-{index}", "gold": "{names[one]}", "pred": "{names[other]}"}}\n'
            for index, (one, other) in enumerate(zip(gold.tolist(), predicted.tolist(), strict=True))
        )
    return path


def write_floats(path, rows):
    values = np.random.default_rng(0).lognormal(size=rows).tolist()
    with open(path, "w") as file:
        file.writelines(f'{{"id": "item-{index}", "score": {value!r}}}\n' for index, value in enumerate(values))
    return path


def write_battles(path, rows, systems):
    """Pairs meet at random, and a fifth of the battles are tied."""
    rng = np.random.default_rng(0)
    strengths, first = rng.normal(size=systems), rng.integers(systems, size=rows)
    second = (first + rng.integers(1, systems, size=rows)) % systems
    winners = np.where(rng.logistic(size=rows) < strengths[second] - strengths[first], "model_b", "model_a")
    winners[rng.random(rows) < 0.2] = "tie"
    with open(path, "w") as file:
        file.writelines(
            f'{{"id": "item-{index}", "model_a": "m{one}", "model_b": "m{other}", "winner": "{winner}"}}\n'
            for index, (one, other, winner) in enumerate(zip(first.tolist(), second.tolist(), winners, strict=True))
        )
    return path


def write_structured(path, rows):
    """Every answer is different text; a tenth break the schema."""
    is_broken = (np.random.default_rng(0).random(rows) < 0.1).tolist()
    with open(path, "w") as file:
        for index, broken in enumerate(is_broken):
            value = {"name": f"n{index}", "age": index % 90, "tags": ["a", "b"], "address": {"city": f"c{index % 50}"}}
            answer = json.dumps(value | ({"age": "unknown"} if broken else {}))
            file.write(json.dumps({"id": index, "gold": value, "pred": answer}) + "\n")
    return path


def write_trec(folder, queries, results):
    """A run and its judgments: 50 for each query, of which 40 are among its results, mostly near the top."""
    rng, paths = np.random.default_rng(0), (folder / "run.txt", folder / "qrels.txt")
    with open(paths[0], "w") as run, open(paths[1], "w") as qrels:
        for query in range(queries):
            documents = rng.choice(10**7, results + 10, replace=False)
            scores = np.sort(rng.gamma(2, 3, results))[::-1]
            run.writelines(
                f"q{query} Q0 d{document} {rank} {score:.4f} made-up\n"
                for rank, (document, score) in enumerate(zip(documents.tolist(), scores.tolist(), strict=False), 1)
            )
            judged = [*np.argsort(np.arange(1, results + 1) * rng.exponential(size=results))[:40], *range(-10, 0)]
            qrels.writelines(f"q{query} 0 d{document} {rng.integers(4)}\n" for document in documents[judged])
    return paths


def vectorised_macro_f1(gold, predicted, axis=-1):
    scores = []
    for label in range(len(LABELS)):
        is_gold, is_predicted = gold == label, predicted == label
        scores.append(2 * (is_gold & is_predicted).sum(axis) / (is_gold.sum(axis) + is_predicted.sum(axis)))
    return np.mean(scores, axis=0)


def write_groups(path, groups, size, is_pass_fail):
    """The same items in every group, which can be a system or a slice."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=size) + rng.normal(size=(groups, size)) + np.linspace(0, 1, groups)[:, None]
    cells = np.where(values > 0, "true", "false") if is_pass_fail else np.exp(values).round(4)
    with open(path, "w") as file:
        for group, row in enumerate(cells.tolist()):
            file.writelines(
                f'{{"id": {item}, "group": "g{group}", "score": {cell}}}\n' for item, cell in enumerate(row)
            )
    return path


def write_array(path, lines):
    """The rows of a JSONL file as one JSON array."""
    path.write_text("[" + lines.read_text().rstrip().replace("\n", ",\n") + "]")
    return path


def write_result_set(path, rows):
    """Gold repeats six rows. The answer has them shuffled and slightly off, and one that is wrong."""
    rng = np.random.default_rng(0)
    gold = rng.integers([2, 3], size=(rows, 2)) * 1.5
    answer = rng.permutation(gold) + rng.uniform(-0.001, 0.001, gold.shape)
    answer[0] = 99
    path.write_text(json.dumps({"gold": gold.tolist(), "pred": answer.tolist()}) + "\n")
    return path


def write_probabilities(path, rows):
    """All distinct, and calibrated."""
    rng = np.random.default_rng(0)
    chances = rng.random(rows)
    pairs = zip((rng.random(rows) < chances).tolist(), chances.tolist(), strict=True)
    with open(path, "w") as file:
        file.writelines(
            f'{{"id": "item-{index}", "gold": {gold:d}, "prob": {chance!r}}}\n'
            for index, (gold, chance) in enumerate(pairs)
        )
    return path


def write_traffic(path, rows):
    """15 columns and a text of 25 words, with three causes of failure among them."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(5, 20_005)
    texts = rng.choice(len(shares), (rows, 25), p=shares / shares.sum())
    columns = {
        f"kind{size}": np.char.add("k", rng.integers(size, size=rows).astype(str)) for size in (2, 3, 5, 9, 40, 500)
    }
    columns |= {f"count{size}": rng.integers(size, size=rows) for size in (5, 100, 5000)}
    columns |= {f"amount{place}": rng.lognormal(size=rows).round(4) for place in range(3)}
    columns["at"] = (np.datetime64("2026-01-01T00:00:00") + rng.integers(10**7, size=rows)).astype(str)
    is_weak = (columns["count5000"] > 4500) | (texts == 50).any(axis=1) | (columns["kind40"] == "k7")
    columns["score"] = rng.random(rows) < np.where(is_weak, 0.6, 0.9)
    with open(path, "w") as file:
        for item, (words, *cells) in enumerate(
            zip(texts.tolist(), *(cells.tolist() for cells in columns.values()), strict=True)
        ):
            row = {
                "id": item,
                "meta": {"plan": "ab"[item % 2], "turns": item % 7},
                **dict(zip(columns, cells, strict=True)),
            }
            file.write(json.dumps(row | {"text": " ".join(f"w{word}" for word in words)}) + "\n")
    return path


def write_translations(folder, lines):
    """References of about 20 words, and two systems that each get a third of the words wrong."""
    rng, shares = np.random.default_rng(0), 1 / np.arange(2, 20_002)
    letters = list("etaoinshrdlucm")
    words = np.array(["".join(rng.choice(letters, 2 + int(np.log(place + 1) * 0.8))) for place in range(len(shares))])
    ends = np.cumsum(1 + rng.gamma(4, 5, lines).astype(int))
    gold, *others = words[rng.choice(len(words), (3, ends[-1]), p=shares / shares.sum())]
    paths = [folder / f"{name}.txt" for name in ("reference", "old", "new")]
    for path, other in zip(paths, [gold, *others], strict=True):
        texts = np.split(np.where(rng.random(len(gold)) < 1 / 3, other, gold), ends[:-1])
        path.write_text("".join(" ".join(text).capitalize() + ".\n" for text in texts))
    return paths
