import { Time } from "../../components/Badges";
import { count } from "../../lib/format";
import type { Injection } from "../../lib/results";
import { href } from "../../lib/router";
import { Recalled } from "./Recalled";

export const OCCASIONS: Partial<Record<string, string>> = {
  SessionStart: "At session start",
  UserPromptSubmit: "With a prompt",
  PreToolUse: "Before a tool",
  PostToolUseFailure: "After a failure",
};

export function Session({ id, receipts }: { id: string; receipts: Injection[] }) {
  const tokens = receipts.reduce((sum, one) => sum + one.tokens, 0);
  return (
    <section class="section session">
      <header>
        <h2>
          <a href={href("/recalls", { session: id })} title={id}>
            Session {id.slice(0, 8)}
          </a>{" "}
          <bdi class="meta">{receipts[0]?.namespace}</bdi>
        </h2>
        <span class="meta">{count(tokens, "token")} on this page</span>
      </header>
      {receipts.map((receipt, place) => (
        <Receipt key={`${receipt.at} ${place}`} {...receipt} />
      ))}
    </section>
  );
}

function Receipt({ at, hook, namespace, tokens, also, memories, erased_tokens, event, asked }: Injection) {
  const rest = tokens - erased_tokens - memories.reduce((sum, memory) => sum + memory.tokens, 0);
  // Without its words, nothing can tell which later prompts are like this one.
  const occasion = event && (asked || event === "start") ? { event, text: asked, namespace } : undefined;
  return (
    <article class="recall">
      <header class="row meta">
        <h3 title={hook}>{OCCASIONS[hook] ?? hook}</h3>
        <Time at={at} />
        <span class="numeric">{count(tokens, "token")}</span>
      </header>
      {asked && <blockquote dir="auto">{asked}</blockquote>}
      <ul class="list">
        {memories.map((memory) => (
          <Recalled key={memory.id} memory={memory} occasion={occasion} />
        ))}
        {erased_tokens > 0 && (
          <li class="meta">{count(erased_tokens, "token")} for notes that have been erased since</li>
        )}
        {(also !== "frame" || !memories.length) && (
          <li class="meta">
            {count(rest, "token")} for the {also}
          </li>
        )}
      </ul>
    </article>
  );
}
