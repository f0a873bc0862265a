"""The reasons for rejecting or leaving out a row that several steps of ingest share."""

OPEN_QUOTE = "a quote is never closed"
WRONG_WIDTH = "the row has the wrong number of fields"
NOT_JSON = "the line is not a JSON object"
# The row did not split properly, so any part of it can be in any field.
GARBLED = (OPEN_QUOTE, WRONG_WIDTH, NOT_JSON)

NO_USER = "no user"

NOT_KEPT = "the row does not match --keep"
STATED_MISSING = "a field that the row needs holds a --missing value"
NOT_A_VISIT = "it is a movement or a path; `--rows fixes` reads the paths in place of the visits"
NOT_A_FIX = "it is not a recorded GPS position"
FORGOTTEN = "the person has been forgotten; `habitus forget --lift USER` lets their rows in again"
# The reasons for which reading leaves a row out. Such a row is counted, and stored nowhere.
LEFT_OUT_WHEN_READ = (NOT_KEPT, NOT_A_VISIT, NOT_A_FIX)
