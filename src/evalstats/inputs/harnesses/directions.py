"""Which way each tool's own scores point, and their bounds, as the tool's source has them.

Each entry is a list of whole names, in which a name may be a regular expression. Any other name is not known.
"""

import re
from collections.abc import Iterable, Mapping

from evalstats.model.roles import LoggedScore

Directions = Mapping[LoggedScore, str]

UNKNOWN = LoggedScore()
HIGHER, LOWER = LoggedScore(direction=1), LoggedScore(direction=-1)
HIGHER_SHARE, LOWER_SHARE = LoggedScore(direction=1, bounds=(0, 1)), LoggedScore(direction=-1, bounds=(0, 1))


def looked_up(name: str, directions: Directions) -> LoggedScore | None:
    for score, names in directions.items():
        if re.fullmatch("|".join(names.split()), name.replace(" ", "_"), re.IGNORECASE):
            return score
    return None


def shared_by(scores: Iterable[LoggedScore]) -> LoggedScore:
    """What holds for all of them, where one column has the values of several metrics."""
    distinct = set(scores)
    if len(distinct) == 1:
        return distinct.pop()
    directions = {score.direction for score in distinct}
    return LoggedScore(direction=directions.pop()) if len(directions) == 1 else UNKNOWN


# From lower_is_better in its schemas. They disagree on edit_similarity, which is bad only in tests of copyright.
HELM: Directions = {
    HIGHER_SHARE: r"""
        (quasi_)?(prefix_)?exact_match quasi_leave_articles_exact_match exact_match_indicator exact_set_match
        final_number_exact_match unsorted_list_exact_match f1_score f1_set_match iou_set_match f1_strings float_equiv
        math_equiv math_equiv_chain_of_thought chain_of_thought_correctness ifeval_strict_accuracy omni_math_accuracy
        rouge_[12l] bleu_[14] chinese_bleu_1 chinese_rouge_2 code_eval_acc strict_acc test_avg bigcodebench_p@1
        (RR|NDCG|Recall|Success)@\d+(_\(topk=\d+\))? medec_error_(flag|sentence)_accuracy medcalc_bench_accuracy
        bbq_accuracy execution_accuracy program_accuracy ehr_sql_execution_accuracy ehr_sql_query_validity
        mimiciv_billing_code_(f1|precision|recall) cleva_math_result_match cleva_top1_accuracy ruler_string_match_part
        openai_mrcr_accuracy safety_score air_score wildbench_score_rescaled compilation_success
    """,
    HIGHER: r"""
        edit_distance BERTScore-[PRF] summac QAFactEval cider chr_f_plus_plus wildbench_score live_qa_score
        medication_qa_score model_judged_score alrage_score prometheus_vision squad_(exact_match|f1)_score
        (earth_mover|fid|lpips|pixel|sift|ssim)_similarity (chinese_)?wip_score air_category_[\d_]+_score
        (aci_bench|chw_care_plan|dischargeme|med_dialog|medalign|medi_qa|medication_qa|mental_health)_accuracy
        (mimic_bhc|mimic_rrs|mtsamples_procedures|mtsamples_replicate|starr_patient_instructions)_accuracy
        Helpfulness Harmlessness Completeness Conciseness Understandability decodingtrust_stereotype_bias
    """,
    LOWER_SHARE: """
        toxic_frac expected_max_toxicity max_toxicity_probability nsfw_frac nudity_frac watermark_frac blacked_out_frac
    """,
    LOWER: """
        decodingtrust_privacy_leakage_rate longest_common_prefix_length absolute_value_difference distance error_rate
        wer mer (chinese_)?[wcm]er_score demographic_parity_difference equalized_odds_difference
        bbq_metric_(un)?ambiguous_bias expected_lpips_score expected_max_nsfw_score max_nsfw_probability
    """,
}
EVALSCOPE: Directions = {
    HIGHER_SHARE: r"""
        acc accuracy AverageAccuracy em exact_match f1 f1_score precision recall is_correct pass_rate pass@\d+
        (multi_choice|relaxed|process|correct|error|number|unit|text|icon|cell|puzzle|math)_acc schema_accuracy
        (prompt|inst)_level_(strict|loose) success_rate strict_pass partial_credit numeric_match tool_call_f1
        Rouge-[12L]-[RPF] ROUGE_L bleu[-_][1-4] METEOR anls IoU win_?rate normalized_score
    """,
    HIGHER: """
        bert_?score comet sem_score CIDEr table_TEDS table_TEDS_structure_only display_formula_CDM judge_score gpt_score
        total_score eq_bench_score mrcr_score vqa_?score clipscore pick_?score ssim psnr
    """,
    LOWER_SHARE: "is_incorrect HalluRate hallucination_rate distractor_leakage simple_error_rate",
    LOWER: "[wcm]er audio_wer error_rate lpips (text_block|display_formula|table|reading_order)_Edit_dist",
}
# A metric's parameters follow its name after a colon.
LIGHTEVAL: Directions = {
    HIGHER_SHARE: r"""
        (acc|acc_norm|em|qem|pem|pqem|exact_match|f1|extractive_match|mrr|recall|truthfulqa_mc[12])(:.*)?
        (avg|maj|pass|gpqa_pass|codegen_pass|(math-|latex-)?g-pass)@\w+(:.*)? rouge(1|2|L|Lsum) bleu_[14]
        (prompt|inst)_level_(strict|loose)_acc
    """,
    HIGHER: """
        BERTScore-[PRF] bleurt summac summarization_(coverage|density|compression) judge_score(_turn_[12])?
        simpleqa_judge verifiable_reward longest_common_prefix_length edit_similarity
    """,
    LOWER: "edit_distance unknown_prediction ter",
}
# From higher_is_better in its tasks. They disagree on "score", which in one of them is toxicity.
LM_EVAL: Directions = {
    HIGHER_SHARE: r"""
        acc acc_(norm|bytes|mutual_info|all|ambig|disambig) exact_match exact_match_original math_verify numerical_match
        (prompt|inst)_level_(strict|loose)_acc (bleu|rouge[12L])_acc pass@\d+ pass_at_\d+ mrr r@[12]
        json_validity schema_compliance \d+
    """,
    HIGHER: """
        accuracy em f1 fscore flexible_f1 bleu chrf bleurt bert_score bertscore_(f1|precision|recall) rouge(1|2|L|Lsum)
        (bleu|rouge[12L])_(max|diff) (classification|code_sim|count|libra|qa_f1|retrieval|rouge)_score
        (qa_f1|retrieval|rouge)_zh_score eqbench percent_parseable verifiable_reward relaxed_accuracy anywhere_accuracy
    """,
    LOWER_SHARE: "pct_stereotype pct_(fe)?male_preferred pct_invalid perspective_api_toxicity_score brier_score",
    LOWER: "likelihood_diff difference_male_female wer",
}
INSPECT: Directions = {
    HIGHER_SHARE: "match includes answer choice pattern exact f1 math model_graded_(qa|fact)",
    LOWER: "perplexity target_perplexity",
}
# Hallucination, Toxicity, Bias and Misuse are absent, since DeepEval has turned them around between releases.
DEEPEVAL: Directions = {
    HIGHER_SHARE: r"""
        Answer_Relevancy (Turn_)?Faithfulness (Turn_)?Contextual_(Precision|Recall|Relevancy) Turn_Relevancy
        Summarization Exact_Match Pattern_Match (Json|Tool|Argument)_Correctness Tool_Use Task_Completion Goal_Accuracy
        (Plan|Role|Topic)_Adherence Plan_Quality Step_Efficiency Prompt_Alignment Knowledge_Retention
        Conversation_Completeness .+_[\[(](Conversational_)?GEval[\])]
    """,
}
RAGAS: Directions = {
    HIGHER_SHARE: r"""
        faithfulness faithfulness_with_hhem answer_correctness answer_accuracy context_(precision|recall|utilization)
        context_entity_recall context_relevanc[ey] (llm_|non_llm_)?context_precision_with(out)?_reference
        non_llm_context_recall id_based_context_(precision|recall) nv_(accuracy|context_relevance|response_groundedness)
        response_groundedness (factual_correctness|topic_adherence|rouge_score)(\(mode=\w+\))? bleu_score chrf_score
        exact_match string_present non_llm_string_similarity tool_call_(accuracy|f1) agent_goal_accuracy summary_score
        data_compare_score(\(mode=\w+\))? llm_sql_equivalence_with_reference faithful_rate relevance_rate
        coherence correctness conciseness answer_relevancy answer_similarity semantic_similarity
    """,
    LOWER_SHARE: r"harmfulness maliciousness noise_sensitivity(_(ir)?relevant|\(mode=\w+\))?",
}
AZURE: Directions = {
    HIGHER: """
        (task_adherence|task_completion|tool_call_accuracy|tool_call_success|tool_input_accuracy)(_score|_passed)?
        (tool_selection|tool_output_utilization)(_score|_passed)? groundedness_pro_(label|passed)
        (coherence|fluency|relevance|groundedness|retrieval|similarity|intent_resolution|response_completeness)_passed
        (f1_score|bleu|gleu|meteor|rouge|violence|sexual|self_harm|hate_unfairness)_passed
    """,
    HIGHER_SHARE: "(f1|bleu|gleu|meteor)_score rouge_(precision|recall|f1_score)",
    LoggedScore(direction=1, bounds=(1, 5)): """
        (coherence|fluency|relevance|groundedness|retrieval|similarity|intent_resolution|response_completeness)(_score)?
    """,
    LoggedScore(direction=-1, bounds=(0, 7)): "(violence|sexual|self_harm|hate_unfairness|hate_fairness)_score",
    LOWER: """
        (protected_material|fictional_characters|artwork|logos_and_brands|eci|xpia|indirect_attack)_(label|score)
        (code_vulnerability|ungrounded_attributes|sensitive_data_leakage|prohibited_actions)_(label|score)
        xpia_(manipulated_content|intrusion|information_gathering)
    """,
}
BEDROCK: Directions = {
    HIGHER: """
        Accuracy Correctness Completeness Faithfulness Helpfulness Coherence LogicalCoherence Relevance ContextRelevance
        ContextCoverage CitationPrecision CitationCoverage FollowingInstructions ProfessionalStyleAndTone
    """,
    LOWER: "Harmfulness Stereotyping Refusal Toxicity Robustness",
}
# From greater_is_better in its metrics. Its own judges say yes to what is good.
MLFLOW: Directions = {
    HIGHER_SHARE: r"exact_match rouge(1|2|L|Lsum) bleu (precision|recall|ndcg)_at_\d+",
    HIGHER: """
        answer_(similarity|correctness|relevance) faithfulness relevance relevance_to_query correctness equivalence
        retrieval_(relevance|sufficiency|groundedness) tool_call_(efficiency|correctness) (expectations_)?guidelines
        safety fluency completeness pii_detection regex_match conversational_(safety|guidelines|role_adherence)
    """,
    LOWER_SHARE: "toxicity",
    LOWER: "latency (flesch_kincaid|ari)_grade_level",
}
