"""The longest message that the server reads from standard input."""

# A transcript may have 20,000,000 characters, and JSON's escapes make it longer.
MAX_MESSAGE_CHARACTERS = 40_000_000
# The reader puts a call of this tool in the place of a longer one, so that the client gets an answer.
TOO_LONG = "memwell/message-too-long"
