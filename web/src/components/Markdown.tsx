import "./markdown.css";
import MarkdownIt from "markdown-it";
import { useMemo } from "preact/hooks";
import { number } from "../lib/format";
import { piecesOf } from "../lib/pieces";

const LONGEST_RENDERED = 100_000;
const MOST_ELEMENTS = 5000;

// No raw HTML; and no images, which would tell another server who is reading.
const markdown = new MarkdownIt({ html: false, breaks: true }).disable("image");

markdown.validateLink = (url) => {
  try {
    return ["http:", "https:", "mailto:"].includes(new URL(url, location.href).protocol);
  } catch {
    return false;
  }
};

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
