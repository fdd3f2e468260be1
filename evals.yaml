defaults:
  resamples: 50
evals:
  e:
    kind: score
    input: run.jsonl
    no-regression: true
