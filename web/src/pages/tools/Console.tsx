import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Badge } from "../../components/Badges";
import { confirm } from "../../components/Confirm";
import { Notice } from "../../components/Notice";
import { Section } from "../../components/Page";
import { refresh } from "../../lib/api";
import { number } from "../../lib/format";
import { useAction } from "../../lib/useAction";
import { Fields } from "./Fields";
import { callTool, type Tool } from "./mcp";
import { argumentsOf, type Typed } from "./schema";

interface Props {
  tool: Tool;
  typed: Typed;
  onType: (path: string, text: string) => void;
}

const SHOWN_CHARACTERS = 50_000;

export function Console({ tool, typed, onType }: Props) {
  const { readOnlyHint, destructiveHint } = tool.annotations;
  const [run, isBusy] = useAction();
  const [outcome, setOutcome] = useState<{ problem: string } | { text: string; millis: number }>();
  const end = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => void (outcome && end.current?.scrollIntoView({ block: "nearest" })), [outcome]);

  async function call() {
    try {
      const values = argumentsOf(tool.inputSchema, typed);
      if (destructiveHint && !(await isConfirmed(tool, values))) return;
      const started = performance.now();
      const text = await callTool(tool.name, values);
      setOutcome({ text, millis: Math.round(performance.now() - started) });
      if (!readOnlyHint) refresh();
    } catch (error) {
      setOutcome({ problem: (error as Error).message });
    }
  }

  return (
    <form
      class="console stack"
      onSubmit={(event) => {
        event.preventDefault();
        void run(call);
      }}
      onKeyDown={(event) => {
        if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
        event.preventDefault();
        event.currentTarget.requestSubmit();
      }}
    >
      <header class="row">
        <h2>{tool.name}</h2>
        <Badge tone={destructiveHint ? "bad" : readOnlyHint ? undefined : "warn"}>
          {destructiveHint ? "destructive" : readOnlyHint ? "reads" : "writes"}
        </Badge>
        <button type="submit" class="primary" title="Ctrl+Enter" aria-disabled={isBusy}>
          {isBusy ? "Running…" : "Run"}
        </button>
      </header>
      <p class="muted">
        {tool.description.split("`").map((part, place) => (place % 2 ? <code key={part}>{part}</code> : part))}
      </p>
      <Fields schema={tool.inputSchema} typed={typed} onType={onType} />
      <div ref={end} class="outcome">
        {outcome &&
          ("problem" in outcome ? (
            <Notice tone="bad">{outcome.problem}</Notice>
          ) : (
            <Result name={tool.name} {...outcome} />
          ))}
      </div>
    </form>
  );
}

function isConfirmed(tool: Tool, values: object): Promise<boolean> {
  const text = JSON.stringify(values, null, 2);
  const body = (
    <div class="stack">
      <p>It can remove or overwrite memories. These are its arguments:</p>
      <pre>{text.length > 600 ? `${text.slice(0, 600)}…` : text}</pre>
    </div>
  );
  return confirm({ title: `Run ${tool.name}?`, body, action: "Run it" });
}

function Result({ name, text, millis }: { name: string; text: string; millis: number }) {
  function download() {
    const address = URL.createObjectURL(new Blob([text]));
    Object.assign(document.createElement("a"), { href: address, download: `${name}.json` }).click();
    URL.revokeObjectURL(address);
  }
  const button = (
    <button type="button" onClick={download}>
      Download all
    </button>
  );
  return (
    <Section title="Result" aside={<span role="status">Answered in {number(millis)} ms</span>}>
      {text.length > SHOWN_CHARACTERS && (
        <Notice action={button}>
          The first {number(SHOWN_CHARACTERS)} of {number(text.length)} characters.
        </Notice>
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard has to reach it */}
      <pre tabIndex={0}>{text.slice(0, SHOWN_CHARACTERS)}</pre>
    </Section>
  );
}
