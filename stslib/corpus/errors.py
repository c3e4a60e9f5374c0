"""Why a row could not be read. It is kept, with one of these in sts_error."""

WRONG_WIDTH = "wrong number of fields"
BAD_BYTES = "invalid bytes for the encoding"
BAD_JSON = "invalid JSON"
NOT_AN_OBJECT = "not a JSON object"
NOT_TEXT = "a list or an object in place of a sentence"
DEEPEST = 100
TOO_DEEP = f"nested over {DEEPEST} levels deep"
NOT_TWO = "not two sentences in the field"
WITH_RAW_TEXT = (WRONG_WIDTH, BAD_BYTES, BAD_JSON, NOT_AN_OBJECT, NOT_TEXT, TOO_DEEP)
