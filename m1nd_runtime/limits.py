"""The stated limits. docs/configuration.md lists them for users."""

MAX_FILE_BYTES = 4 * 1024 * 1024
"""Larger files are set aside: they can be viewed and searched, but are not parsed or ranked."""

MAX_READ_BYTES = 64 * 1024 * 1024
"""Larger files are never read."""

MAX_IMPORT_BYTES = 256 * 1024 * 1024
"""An import of memories is checked whole, in memory, before any of it is stored."""

MAX_NESTING = 1_000
MAX_INDENT_LEVELS = 300
MAX_CHAIN = 4_000
"""A file that is nested deeper, or has a longer chain of one operator, is indexed as plain text."""

MAX_QUERY_CHARS = 100_000
MAX_PATTERN_CHARS = 2_000
MAX_PATH_CHARS = 4_096

REGEX_SECONDS = 2.0
"""How long a regular expression may run on one file."""

SEARCH_SECONDS = 20.0
"""How long a regular expression may run on the whole tree."""

LOCK_WAIT_SECONDS = 600.0
"""How long a process waits for another one's turn at writing the index."""

REPLY_BYTES = 20_000
"""No reply is larger, unless its caller asked for more."""

REPLY_CHARS = 16_000
"""The default size of a reply's payload, which leaves room for the rest."""

MAX_REPLY_CHARS = 1_000_000
LINE_CHARS = 300
"""Longer lines are clipped in search results and excerpts."""

CHARS_PER_TOKEN = 4
