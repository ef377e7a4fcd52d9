"""The table of parsers that the property tests, the fuzzer and the check of growth all work through."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from memwell import clients
from memwell.clients.core.client import Client
from memwell.errors import InvalidInput, StorageError
from memwell.vault.frontmatter import Unreadable
from tests.parsers import readers

# What is awkward for any parser. The accents are out of their canonical order.
AWKWARD = (
    " ",
    "\n",
    "\r",
    "\t",
    "a",
    "A",
    "1",
    "_",
    "-",
    ".",
    "\0",
    "\u0301\u0316",
    "名",
    "İ",
    "²",
    "\u2028",
    "\ufeff",
)
JSON = ("null", "true", "[]", "{}", "[1]", '{"a":1}', '""', "1e999", "NaN", "-1", "9" * 400, r'"\ud800"', r'"\u0000"')
YAML = ("&a ", "*a", "!!int ", "!!float ", "? ", "|", "%YAML 1.1\n---\n", r'"\ud800"', r'"\UFFFFFFFF"', "0x", ".inf")
REFUSED = (InvalidInput,)


class Target(NamedTuple):
    read: Callable[[bytes], None]
    # A good input, with each character that is special to the parser.
    sample: str
    errors: tuple[type[Exception], ...] = ()
    extras: tuple[str, ...] = ()

    @property
    def tokens(self):
        """The sample in pieces."""
        return re.findall(r'(?s)"[\w:. -]*"|</?[\w:]+/?>|\w+|```|---|\[\[|\]\]|.', self.sample)

    @property
    def pieces(self):
        return list(dict.fromkeys([*self.tokens, *self.extras, *AWKWARD]))

    def run(self, data):
        with suppress(*self.errors):
            self.read(data)


_PROSE = 'Dr. Li said "go." Art. 1.2 holds!\n\n1. 名前です。Next、line?\n'
_NOTE = "---\ntitle: Plan\ntags: [a, b]\ncreated: 2026-03-02\n---\n# Plan #tag $$x$$\n- [fact] Fast #db\n"
_NOTE += '- "part of" [[Plan|p]] (why)\n```\n<<<<<<< =======\n```\n'
_OWNED = "The ledger service is owned by team x and `y_z`."
_TURN = '{"type":"user","message":{"content":[{"type":"text","text":"We decided to keep all invoices in one table for '
_TURN += 'ten years. <system-reminder>x</system-reminder>"}]}}\n'
_SESSIONS = {
    "codex": '{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage","content":'
    '[{"type":"text","text":"Hi"}]}}}\n',
    "copilot": '{"type":"user.message","data":{"content":"Hi"},"timestamp":"2026-03-02"}\n',
    "cursor": '{"role":"user","message":{"content":[{"type":"text","text":"<user_query>Hi</user_query>"}]}}\n',
    "gemini": '{"id":"1","type":"user","content":[{"text":"Hi"}]}\n{"$rewindTo":"2"}\n',
}
_SECRETS = 'password: "a b" api_key=Ab3.x/y_z9Qw(k) Bearer eyJhb.c x://u:p4$@h\n-----BEGIN PRIVATE KEY-----\nMII'
_SECRETS += "\n-----END PRIVATE KEY----- token=${a}<b>& Authorization: Basic dXN sk-ant-a"
_GRAPH = '{"version":1,"memories":[{"id":"1","valid_to":null,"updated_at":"2026-03-02"}],"links":[{"source":"1",'
_GRAPH += '"target":"2","relation":"r","confidence":"INFERRED","evidence_count":1}],"entities":[{"id":"1",'
_GRAPH += '"namespace":"a","name":"x","mention_count":2},{"id":"2","namespace":"b"}],"exported_at":"2026-03-02"}'
_EXPORT = '{"memories":[{"id":"1","content":"Text","tags":["a"],"created_at":"2026-03-02","importance_score":0.5,'
_EXPORT += '"scope":"global","files":["a.py"],"metadata":{"a":[1]}}]}'
_MEM0 = (
    '{"results":[{"id":"1","memory":"Text","user_id":"li","categories":["a"],"created_at":1772442000,"metadata":{}}]}'
)
_OPENMEMORY = '{"export_meta":{},"user":{"user_id":"li"},"categories":[{"id":"1","name":"a"}],"memories":[{"id":"1",'
_OPENMEMORY += '"content":"Text","state":"active","category_ids":["1"],"app_id":"2","metadata":{}}]}'
_RULES = "# A\n**B**\nNever:\n- do this at home\n1. c\n\n| d | e |\n|---|---|\n| f | g |\n```\nh\n```\n<!-- i -->\n"
_ENTITIES = '{"type":"entity","name":"Li","entityType":"user","observations":["Text"]}\n'
_ENTITIES += '{"type":"relation","from":"Li","to":"Bo","relationType":"knows"}\n'
_SERVICE = '{"content":"Text","content_hash":"1","memory_type":"note","tags":"a,b","created_at":1772442000.5}\n'
_PAGE = '<h1>A<a href="#">#</a></h1><ul><li>b<br></li></ul><table><tr><th colspan=2 rowspan=2>c</th><td>d</td></tr>'
_PAGE += "<tr><td>1</td></tr></table><pre>e</pre><img alt=f>"
_WORD = "<w:p><w:r><w:t>A</w:t></w:r><m:oMath><m:num><m:t>s</m:t></m:num></m:oMath></w:p>"
_WORD += "<w:tbl><w:tr><w:tc><w:p/></w:tc></w:tr></w:tbl>"
_SHEET = '<row r="1"><c r="A1" t="str"><v>Part</v></c><c><v>2</v></c></row><row><c><v>1.5</v></c></row>'
_SLIDE = '<p:sp><p:nvSpPr><p:cNvPr id="2" name="a"/><p:nvPr/></p:nvSpPr><p:txBody><a:p><a:r><a:t>A</a:t></a:r></a:p>'
_SLIDE += "</p:txBody></p:sp>"

TARGETS = {
    "analyser": Target(readers.analyser, "loadUserPrefs a_b/c.py v1.2 1,000 C++ Li's é ｶﾞ 名前 x@y:z\\w-"),
    "instants": Target(readers.instant, "2026-03-04T09:30:00.5+02:00", (ValueError,), ("Z", "W", "9999", "0001")),
    "periods": Target(readers.period, "on 29th of feb, 2024 last 3 weeks ago in May 2026-03-04T1:2 past winter"),
    "foreign times": Target(
        readers.foreign_time, "Mar 4, 2026 09:30:00 GMT+0100 (CET)", (ValueError, InvalidInput), ("/", "pm", "9" * 13)
    ),
    "passages": Target(readers.passages, _PROSE * 8),
    "text chunks": Target(readers.chunker("text"), _PROSE),
    "legal chunks": Target(readers.chunker("legal"), _PROSE),
    "code chunks": Target(readers.chunker("code"), "@a\n# b\nexport def c():\n  d\nA_B: e = 1\nint *f(g) {\n"),
    "markdown chunks": Target(readers.chunker("markdown"), "# A #\n\nb. c\n\nD\n===\n```e\n\n```\n~~~\n## F\n"),
    "entities": Target(
        readers.names,
        f"@a/b src/c.py PR #12 ABC-123 UserStore FooBar 1a2b3c4 Node.js C# Li's. {_OWNED}",
    ),
    "learnings": Target(
        readers.lessons, "- We have not **decided** to keep, e.g. `all` invoices; never a/b table.\n```"
    ),
    "commands": Target(readers.shell_line, 'A=1 sudo git push \'a\' "b\\"" | c $(d) <<-E; # e\nf\nE\n'),
    "marks": Target(readers.marked_words, "Deploys loadUser a_b 名前です é"),
    "diffs": Target(readers.diff, "a\nb\nc\n\nd\na\nc\nb\n\ne"),
    "tags": Target(readers.tag_pair, "type:api v1.2-oauth2 type:api_ver 1.02 oauth"),
    "redaction": Target(readers.secrets, _SECRETS),
    "wording": Target(
        readers.wording, "We don't use Redis on Monday, a_b `c` --d. We now use Valkey 1,000 ms < $2 不."
    ),
    "sanitiser": Target(readers.sanitiser, "a\x1b[1;2mb\x1b]0;c\x07\x1b\\\x9b\x90\x9c\x1b(B\u202e"),
    "frontmatter": Target(readers.header, "a: [1, 2.5, {b: 'c'}]\nd:\n  - \"e\" # f\ng: null\n", (Unreadable,), YAML),
    "wikilinks": Target(readers.wikilinks, "[[A\\|b]] [[C#d]] `e`\n```\n[[F]]\n```\n~~~"),
    "inline tags": Target(readers.inline_tags, "#a/b #2fa, [[c|#d]] <i x='#f00'> `#e` $$#f$$ <!--#g-->\n```\n#h\n```"),
    "links": Target(readers.resolved_links, "a/b.md\nC++.md\n[[../b]] [c](./C%2B%2B.md#d) [[b|e]]"),
    "rules": Target(readers.rule_text, _RULES),
    "rule file": Target(readers.importer("style.mdc"), f"---\nglobs: *.{{ts,tsx}}, a/**\n---\n{_RULES}", REFUSED, YAML),
    "number formats": Target(readers.number_format, '[>9]#,##0.0?"%"_);[Red]\\(0.0E+00%);[$€-407]# ?/?;@General'),
    "openmemory": Target(readers.packed_export, _OPENMEMORY, REFUSED, JSON),
    "notes": Target(readers.note, _NOTE, REFUSED, YAML),
    "graph file": Target(readers.graph, _GRAPH, REFUSED, JSON),
    "transcripts": Target(readers.transcript, _TURN, (), JSON),
    **{
        f"{name} turns": Target(readers.turns_of(client), _SESSIONS.get(name, _TURN), (StorageError,), JSON)
        for name, client in clients.known().items()
        # OpenCode keeps its sessions in a database.
        if type(client).turns is not Client.turns and name != "opencode"
    },
    "export": Target(readers.importer("export.json"), _EXPORT, REFUSED, JSON),
    "mem0": Target(readers.importer("mem0.json"), _MEM0, REFUSED, JSON),
    "server-memory": Target(readers.importer("memory.jsonl"), _ENTITIES, REFUSED, JSON),
    "memory-service": Target(readers.importer("service.jsonl"), _SERVICE, REFUSED, JSON),
    "basic-memory": Target(readers.importer("project/plan.md"), _NOTE, (), YAML),
    "claude index": Target(readers.importer("claude/MEMORY.md"), "# A\nb\n- **[C](c.md) d\n```\n# e\n```\n"),
    "claude topic": Target(readers.importer("projects/web/memory/plan.md"), _NOTE, (), YAML),
    "claude session": Target(readers.claude_session, _TURN, (), JSON),
    "vector-memory": Target(
        readers.vector_row, 'Text|["a"]|2026-03-02T09:00:00.123456|{"1":["a"]}|x', (ValueError,), JSON
    ),
    "memory-graph": Target(readers.graph_row, '2026-03-02 09:00:00|["a"]|{"a":[1]}', (), JSON),
    "csv": Target(readers.document("csv"), 'Title\nPart,Stock,"a;b"\nBolt,40\n|\t\n', REFUSED, ("sep=",)),
    "html": Target(readers.document("html"), _PAGE, REFUSED),
    "docx": Target(readers.document("docx"), _WORD, REFUSED),
    "xlsx": Target(readers.document("xlsx"), _SHEET, REFUSED, ('"XFD1"', '"999999999"')),
    "pptx": Target(readers.document("pptx"), _SLIDE, REFUSED),
    "pdf": Target(readers.document("pdf"), "A-) Tj T* (# b\\000", REFUSED),
}
