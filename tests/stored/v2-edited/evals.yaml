# Made-up sums. The baseline holds checksums of the inputs, a count of edited items, and an option that was detected.
evals:
  sums:
    kind: answers
    input: run.jsonl
    no-regression: true
