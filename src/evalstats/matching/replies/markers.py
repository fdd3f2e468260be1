"""The words by which a reply states its answer."""

# What announces an answer, by language: its names, and what may stand between one of those and the answer.
MARKERS = {
    "English": (r"answer|choice|grade|verdict|(?:correct|best|right) option", r"is|would be|must be"),
    "Chinese": (r"答案】?|正[确確](?:的)?[选選][项項]", r"(?:[应應][该該]?)?[是为為选選]|"),
    "Japanese": (r"正解|答え|回答|解答", r"は、?"),
    "Korean": (r"정답|답변|답", r"[은는]"),
    "Spanish": (r"respuesta(?: correcta| final)?|opción correcta", r"es(?: la)?(?: opción)?"),
    "Portuguese": (r"resposta(?: correta| final)?|alternativa correta", r"é(?: a)?(?: letra| opção| alternativa)?"),
    "French": (r"réponse(?: correcte| finale)?", r"est(?: la)?"),
    "German": (r"antwort", r"ist|lautet"),
    "Italian": (r"risposta(?: corretta| finale)?", r"è(?: la)?"),
    "Dutch": (r"antwoord", r"is"),
    "Polish": (r"odpowiedź", r"to"),
    "Russian": (r"ответ|відповідь", r"[—–-]"),
    "Turkish": (r"cevap|yanıt", r""),
    "Indonesian": (r"jawaban(?:nya| yang benar)?", r"adalah"),
    "Vietnamese": (r"đáp án(?: đúng)?", r"là|"),
    "Thai": (r"คําตอบ", r"คือ"),
    "Hindi": (r"उत्तर|जवाब", r"है|"),
    "Bengali": (r"উত্তর", r"হলো?|"),
    "Arabic": (r"(?:ال)?(?:إجابة|جواب)(?: الصحيحة?)?", r"هي|هو"),
    "Swahili": (r"jibu(?: sahihi)?", r"ni"),
}
# A pattern for any of them, to be matched in any case.
MARKER = "|".join(rf"(?:{names})[*\"']*+ ?(?:[:=]|(?:{links}):?)" for names, links in MARKERS.values())
HEADING = r"^[*# ]*+(?:final )?answer[* ]*+$"
# A marker that these come just before states no answer.
DOUBT_BEFORE = (
    r"(?:wrong|incorrect[ao]?|false|falsche|mauvaise|неправильный|неверный|错误的?|錯誤的?|不"
    r"|\b(?:if|whether|unless|suppose|not|doubt)(?: that)?|(?:n['’]t|not) (?:think|believe|say)(?: that)?)"
    r"(?: the)?(?: correct| right)?[ *]*+\Z"
)
