"""A small export of each tool. All are made up, in the shapes of real files."""

UUID = "-c0b3dfc1-eb5f-4c0a-8415-d5a546ce9af3"


def trial(task, reward, **more):
    verdict = None if reward is None else {"rewards": {"reward": reward}}
    return {
        "task_name": task,
        "trial_name": f"{task}__x",
        "agent_info": {"name": "a"},
        "verifier_result": verdict,
        **more,
    }


def helm(item, split, name, mean, **more):
    stats = [{"name": {"name": it, "split": split}, "count": 1, "mean": mean} for it in (name, "num_bytes")]
    return {"instance_id": item, "train_trial_index": 0, "stats": stats, **more}


def assessed(request, value):
    judged = [
        {"assessment_name": "ok", "feedback": {"value": value}},
        {"assessment_name": "e", "expectation": {"value": 1}},
    ]
    return {"trace_id": f"tr-{request}", "request": {"q": request}, "assessments": judged}


def output_item(number, passed):
    result = {"name": f"Tone{UUID}", "passed": passed, "score": 3.0}
    own = {"datasource_item_id": number, "datasource_item": {"q": number}, "results": [result]}
    return {"object": "eval.run.output_item", "run_id": "r", **own}


SWE = {
    "total_instances": 5,
    "resolved_ids": ["a-1", "a-2"],
    "unresolved_ids": ["b-1"],
    "error_ids": ["b-2"],
    "incomplete_ids": ["b-3"],
}
SIMULATIONS = [
    {"id": k, "task_id": task, "reward_info": {"reward": reward}}
    for k, (task, reward) in enumerate(zip("aaab", (1, 1, 0, 0), strict=True))
]
STATUSES = [("pass", "pass"), ("pass", "fail"), ("fail", "pass"), ("timeout", "fail")]
# For each: what the file holds, and its headline.
SAMPLES = {
    "SWE-bench": (SWE, {"pass_rate": 0.4}),
    "tau2": ({"info": {}, "tasks": [{"id": "a"}], "simulations": SIMULATIONS}, {"pass_rate": 1 / 3}),
    "EvalPlus": (
        {
            "date": "",
            "hash": "",
            "eval": {str(k): [{"base_status": a, "plus_status": b}] for k, (a, b) in enumerate(STATUSES)},
        },
        {"pass_rate[base]": 0.5, "pass_rate[plus]": 0.25},
    ),
    "old EvalPlus": (
        {"date": "", "hash": "", "eval": {"a": {"base": [["success", []], ["failed", []]], "plus": []}}},
        {"pass_rate": 0.5},
    ),
    "a page of output items": (
        {"object": "list", "data": [output_item(0, True), output_item(1, False)]},
        {"pass_rate": 0.5},
    ),
    "output items": ([output_item(0, True), output_item(1, False)], {"pass_rate": 0.5}),
    "Harbor": ([trial("a", 1), trial("b", None), trial("c", 1, reward_valid=False)], {"pass_rate": 1 / 3}),
    "EvalScope": (
        [{"index": k, "sample_score": {"group_id": k // 2, "score": {"value": {"acc": k > 0}}}} for k in range(4)],
        {"pass_rate": 0.75},
    ),
    "old EvalScope": (
        [{"index": k, "reviewer_spec": {}, "review_id": "", "choices": [{"review": {"result": k}}]} for k in range(2)],
        {"pass_rate": 0.5},
    ),
    "HELM": (
        [
            *(
                helm("a", "test", "f1_score", 0.5),
                helm("a", "test", "exact_match", 1),
                helm("b", "valid", "exact_match", 0),
            ),
            helm("a", "test", "exact_match", 0, perturbation={"name": "typos"}),
        ],
        {"pass_rate[exact_match]": 1, "mean[f1_score]": 0.5},
    ),
    "HELM's predictions": (
        [
            {"instance_id": k, "train_trial_index": 0, "predicted_text": "", "stats": {"exact_match": k}}
            for k in range(2)
        ],
        {"pass_rate": 0.5},
    ),
    "lighteval": (
        [
            {"doc": {"id": str(k)}, "model_response": {}, "metric": {"em": k, "word_perplexity": 3, "bleu": {}}}
            for k in range(2)
        ],
        {"pass_rate": 0.5},
    ),
    "OpenAI": (
        [
            {
                "run_id": "r",
                "data_source_idx": k,
                "item": {},
                "grades": {f"A{UUID}": k, "B": 0.25},
                "passes": {f"A{UUID}": bool(k)},
            }
            for k in range(2)
        ],
        {"pass_rate[A]": 0.5, "mean[B]": 0.25},
    ),
    "Azure": (
        [
            {
                "inputs.query": k,
                "outputs.v.violence": "Low",
                "outputs.v.violence_score": k,
                "outputs.v.violence_threshold": 3,
                "outputs.v.violence_result": "pass",
            }
            for k in range(2)
        ],
        {"mean[violence_score]": 0.5, "pass_rate[violence_result]": 1},
    ),
    "Bedrock": (
        [
            {
                "inputRecord": {"prompt": "Hi"},
                "automatedEvaluationResult": {"scores": [{"metricName": "Builtin.Refusal", "result": it}]},
            }
            for it in (1, 0, None)
        ],
        {"mean": 0.5},
    ),
    "Ragas": (
        [{"user_input": str(it), "response": "7", "faithfulness": it, "context_recall": None} for it in (1, 0, None)],
        {"mean[faithfulness]": 0.5, "mean[context_recall]": None},
    ),
    "MLflow's table": (
        {"columns": ["inputs", "outputs", "tone/v1/score"], "data": [["a", "", 4], ["b", "", None]]},
        {"mean": 4},
    ),
    "MLflow's traces": ([assessed("a", "yes"), assessed("b", "no")], {"pass_rate": 0.5}),
}
