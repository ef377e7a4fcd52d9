import "./markdown.css";
import MarkdownIt from "markdown-it";
import { useMemo } from "preact/hooks";
import { number } from "../lib/format";
import { piecesOf } from "../lib/pieces";

const LONGEST_RENDERED = 100_000;
const MOST_ELEMENTS = 5000;

// No raw HTML; and no images, which would tell another server who is reading.
const markdown = new MarkdownIt({ html: false, breaks: true }).disable("image");
// Notes are full of paths, globs and patterns, so backslashes, underscores and single asterisks stay as they are.
markdown.disable(["escape", "entity", "emphasis", "strikethrough", "reference"]);

const BOLD = /(?<![^\s(["'])\*\*(?=[\p{L}\p{N}`])[^*\n]{0,500}[^*\s/]\*\*(?![\p{L}\p{N}_/*])/uy;

markdown.inline.ruler.before("link", "bold", (state, isSilent) => {
  BOLD.lastIndex = state.pos;
  const [end, limit] = [BOLD.test(state.src) ? BOLD.lastIndex : 0, state.posMax];
  if (!end || end > limit) return false;
  if (!isSilent) {
    state.push("strong_open", "strong", 1);
    [state.pos, state.posMax] = [state.pos + 2, end - 2];
    state.md.inline.tokenize(state);
    state.posMax = limit;
    state.push("strong_close", "strong", -1);
  }
  state.pos = end;
  return true;
});

// `handlers[kind](event)` is no link.
markdown.validateLink = (url) => /^(https?:|mailto:|\/|#)/i.test(url);

markdown.core.ruler.push("fit_into_page", ({ tokens }) => {
  for (const token of tokens) {
    if (token.nesting === 1 && token.type !== "list_item_open") token.attrSet("dir", "auto");
    // The page has the only h1.
    if (token.type.startsWith("heading_")) token.tag = `h${Math.min(6, Number(token.tag[1]) + 1)}`;
  }
});

/** Null for a text that would hold the page up. */
function rendered(text: string): string | null {
  if (text.length > LONGEST_RENDERED) return null;
  const html = markdown.render(text);
  return html.split(/<\w/).length > MOST_ELEMENTS ? null : html;
}

export function Markdown({ text }: { text: string }) {
  const html = useMemo(() => rendered(text), [text]);
  return html === null ? (
    <div class="section">
      <p class="meta">{number(text.length)} characters, shown as plain text.</p>
      <PlainText label="Content" text={text} />
    </div>
  ) : (
    <article class="markdown" dangerouslySetInnerHTML={{ __html: html }} />
  );
}

/** The browser would glide to where the end seems to be, which moves on as the pieces on the way are laid out. */
function jumpToEnd(event: KeyboardEvent & { currentTarget: HTMLElement }) {
  if (event.key !== "End" || event.shiftKey) return;
  event.preventDefault();
  event.currentTarget.scrollTop = event.currentTarget.scrollHeight;
}

/** Text of any length. The browser lays out only the pieces that are in view. */
export function PlainText({ label, text }: { label: string; text: string }) {
  const pieces = useMemo(() => piecesOf(text, 4000).map((piece) => <div dir="auto">{piece}</div>), [text]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section class="panel plain-text" aria-label={label} tabIndex={0} onKeyDown={jumpToEnd}>
      {pieces}
    </section>
  );
}
