import type { ComponentChildren } from "preact";
import { type ApiError, refresh } from "../lib/api";
import { isAskingForToken } from "../lib/session";
import type { Loaded } from "../lib/useData";
import { Notice } from "./Notice";

/** What `useData` read: its failure, its warnings and, once there is an answer, the children. */
export function Data<T>({ of, children }: { of: Loaded<T>; children: (data: T) => ComponentChildren }) {
  const { data, error, isLoading } = of;
  return (
    <div class="stack" aria-busy={isLoading}>
      {error && <Failure error={error} />}
      {data?.warnings && (
        <Notice tone="warn">
          {data.warnings.map((warning) => (
            <p key={warning}>{warning}</p>
          ))}
        </Notice>
      )}
      {data ? children(data) : isLoading && !error && <p class="loading muted">Loading…</p>}
    </div>
  );
}

function Failure({ error }: { error: ApiError }) {
  const needsToken = error.status === 401;
  const button = (
    <button type="button" onClick={needsToken ? () => isAskingForToken.set(true) : refresh}>
      {needsToken ? "Enter a token" : "Try again"}
    </button>
  );
  return (
    <Notice tone="bad" action={button}>
      {error.message}
    </Notice>
  );
}
