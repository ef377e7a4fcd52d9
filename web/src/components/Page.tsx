import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

interface Props {
  title: string;
  /** One line on what the page is for. */
  lead?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Page({ title, lead, actions, children }: Props) {
  useEffect(() => {
    document.title = `${title} · Memwell`;
  }, [title]);
  return (
    <>
      <header class="page-head">
        <div>
          <h1 dir="auto">{title}</h1>
          {lead && <div class="muted">{lead}</div>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      {children}
    </>
  );
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="section">
      <header>
        <h2>{title}</h2>
        {aside && <div class="muted">{aside}</div>}
      </header>
      {children}
    </section>
  );
}

/** For a page or section with nothing in it. The children say what to do next. */
export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      <div class="muted">{children}</div>
    </div>
  );
}
