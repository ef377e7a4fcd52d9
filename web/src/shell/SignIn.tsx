import { useState } from "preact/hooks";
import { Dialog } from "../components/Dialog";
import { Notice } from "../components/Notice";
import { refresh, request } from "../lib/api";
import { isAskingForToken, signIn, token } from "../lib/session";

/** Lies over the page, so that what was typed there is still there afterwards. */
export function SignIn() {
  const [typed, setTyped] = useState("");
  const [problem, setProblem] = useState("");
  const close = () => isAskingForToken.set(false);

  async function submit(event: Event) {
    event.preventDefault();
    const candidate = typed.trim().replace(/^Bearer +/i, "");
    if (!/^[ -~]+$/.test(candidate)) return setProblem("A token has only ASCII characters. Copy it again.");
    try {
      await request("/api/dashboard/choices", { bearer: candidate });
      signIn(candidate);
      refresh();
    } catch (error) {
      setProblem((error as Error).message);
    }
  }

  return (
    <Dialog title="Sign in" onClose={close}>
      <form class="stack" onSubmit={submit}>
        <p class="muted">
          {token.value
            ? "Your token has expired or was revoked. What you typed is kept."
            : "This server needs a token."}{" "}
          Enter its <code>MCP_AUTH_TOKEN</code>, a key from <code>memwell keys create</code>, or the token in the
          address that <code>memwell ui</code> printed.
        </p>
        <label class="field">
          Token
          <input
            type="password"
            autocomplete="off"
            required
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </label>
        {problem && <Notice tone="bad">{problem}</Notice>}
        <footer>
          <button type="button" onClick={close}>
            Cancel
          </button>
          <button type="submit" class="primary">
            Sign in
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
