import { useEffect, useState } from "preact/hooks";
import { MemoryLink } from "../../components/MemoryList";
import { Section } from "../../components/Page";
import { request, revision, type Warned } from "../../lib/api";
import { count } from "../../lib/format";
import type { Trial } from "../../lib/results";
import { useNamespace } from "../../lib/router";
import { useShared } from "../../lib/shared";
import { toast } from "../../lib/toasts";
import { typedInTab } from "../../lib/typed";
import { Recalled } from "./Recalled";

const typed = typedInTab<string>("trial");

export function TryPrompt() {
  const namespace = useNamespace();
  const { prompt = "" } = useShared(typed);
  const [asked, ask] = useState<{ text: string }>();
  const [trial, setTrial] = useState<Trial & Warned>();

  // It is tried again after each change, so that the effect of one shows at once.
  useEffect(() => {
    if (!asked) return;
    const controller = new AbortController();
    const { signal } = controller;
    request<Trial>("/api/dashboard/recalls/try", { method: "POST", body: { ...asked, namespace }, signal }).then(
      setTrial,
      (error: Error) => {
        if (signal.aborted) return;
        setTrial(undefined);
        toast(error.message, { tone: "bad" });
      },
    );
    return () => controller.abort();
  }, [asked, namespace, useShared(revision)]);

  function submit(event: Event) {
    event.preventDefault();
    ask({ text: prompt });
  }

  return (
    <Section title="Try a prompt" aside="Nothing is recorded.">
      <form class="row trial" onSubmit={submit}>
        <input
          type="text"
          dir="auto"
          required
          aria-label="Prompt"
          placeholder="What you would type to your agent"
          value={prompt}
          onInput={(event) => typed.set({ prompt: event.currentTarget.value })}
        />
        <button type="submit">Try it</button>
      </form>
      {trial && asked && <Outcome trial={trial} text={asked.text} />}
    </Section>
  );
}

function Outcome({
  trial: { namespace, recalled, missed, tokens, warnings },
  text,
}: {
  trial: Trial & Warned;
  text: string;
}) {
  const where = namespace ? `in ${namespace}` : "outside any project";
  return (
    <div class="section recall">
      <p class="meta" role="status">
        {recalled.length ? `Recalled ${where}, for ${count(tokens, "token")}.` : `Nothing would be recalled ${where}.`}
        {!namespace && " Choose a namespace to try that project's notes."} {warnings?.join(" ")}
      </p>
      {recalled.length > 0 && (
        <ul class="list" aria-label="Would be recalled">
          {recalled.map((memory) => (
            <Recalled key={memory.id} memory={memory} occasion={{ event: "prompt", text, namespace }} />
          ))}
        </ul>
      )}
      {missed.length > 0 && (
        <>
          <p class="meta">Just missed:</p>
          <ul class="list" aria-label="Just missed">
            {missed.map((memory) => (
              <li key={memory.id}>
                <MemoryLink card={memory} />
                <span class="meta">{memory.reason}</span>
              </li>
            ))}
          </ul>
        </>
      )}
    </div>
  );
}
