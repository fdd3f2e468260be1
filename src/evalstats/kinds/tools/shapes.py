"""The keys and types of the SDKs' replies, as `folded` spells them. What isn't listed here is not understood."""

# Each table is text, so that a new entry is one word. A * is any text.

# A call is an object with a name and, unless it has nothing else, arguments.
NAME_KEYS = "toolname name function tool"
ARGUMENT_KEYS = "arguments args input parameters params inputparameters kwargs toolinput toolkwargs rawinput"
CALL_TYPES = "function functioncall function.call tooluse toolcall toolcallchunk dynamictool mcp agentaction"
FREE_TEXT_CALL_TYPES = "custom customtoolcall"
BROKEN_CALL_TYPES = "invalidtoolcall"

# Keys that hold calls, or more of the reply. Where several of one object do, they are copies of each other.
HOLDERS = """
    toolcalls toolcall functioncall function custom tooluse tooluses toolscalled toolinvocation toolinvocations
    actions toolcallchunks predictedtrajectory automaticfunctioncallinghistory content parts blocks message messages
    output outputs steps response raw data kwargs intermediatedata invocationevents text refusal finalresponse
"""
# The same, for a bag of odds and ends that may have nothing else of a reply.
BAGS = "additionalkwargs responsemetadata generationinfo providerspecificfields promptfeedback"
# Keys that hold versions of the reply, of which the first counts.
VERSIONS = "choices candidates generations"

MODEL_ROLES = "assistant model ai chatbot"
OTHER_ROLES = "user human system developer tool function ipython request humanmessage systemmessage toolmessage"
# Types of what holds more of the reply.
MESSAGE_TYPES = """
    message ai aimessage aimessagechunk chatgeneration constructor response text outputtext refusal modeloutput
    message.output toolinvocation llmresult
"""
# Types of what is no call of the user's tools: reasoning, media, results, and what a provider runs itself.
OTHER_TYPES = """
    *thinking *reasoning thought compaction *toolresult functionresult *searchresult codeexecutionresult
    urlcontextresult *calloutput toolsearchoutput *return toolerror userinput stepstart source* file image reference
    toolapproval* audio document servertooluse servertoolcall mcptooluse mcpcall mcplisttools builtintoolcall
    tool.execution websearchcall filesearchcall codeinterpretercall imagegenerationcall clockcall googlesearchcall
    codeexecutioncall urlcontextcall containerupload reasoningdeadline currenttimereminder program programoutput
    additionaltools configurationupdate mcpapproval* agentmessage multiagentcall fallback mcptoollisting
    googlemapscall googlemapsresult retrievalcall retrievalresult processingcall processingresult mcpservertoolcall
    systeminput video
"""
# Keys of what was asked and of results, which may repeat a call.
ECHO_KEYS = (
    "request instructions usercontent chathistory toolresult* toolresponse* functionresponse tooladdition toolremoval"
)
# Keys of what is counted, cited, thought or shown.
OTHER_KEYS = """
    *usage* *tokens* *metrics meta *metadata *logprobs* *ratings *citation* annotations sources warnings timings
    *results performance reasoning* thinking* toolplan executablecode codeexecutionresult image* audio document
    inlinedata filedata id model nodeinfo *options *headers stopdetails thoughtsignature xgroq *tokenids
    hiddenparams contextmanagement container video guardcontent cachepoint searchresult audiotranscription
    mediaresolution mediaprocessing moderation diagnostics inputtransformations sdkhttpresponse modelstatus trace
    performanceconfig servicetier
"""
