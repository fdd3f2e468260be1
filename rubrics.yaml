# An example rubric: evalstats ordinal fixtures/scores.csv --rubric rubrics.yaml
metrics:
  faithfulness:
    type: ordinal
    scale: [1, 2, 3, 4, 5]
    labels:
      1: Invented
      2: Mostly invented
      3: Mixed
      4: Mostly grounded
      5: Grounded
    pass_threshold: 4
  helpfulness:
    type: ordinal
    scale: [1, 2, 3, 4, 5]
    labels:
      1: Useless
      2: Barely useful
      3: Adequate
      4: Helpful
      5: Complete
    pass_threshold: 3
