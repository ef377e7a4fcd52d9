import { type Params, withQuery } from "./router";
import { isAskingForToken, token } from "./session";
import { Shared } from "./shared";
import { toast } from "./toasts";
import type { Changes } from "./types";

export class ApiError extends Error {
  /** `status` is 0 if no answer came. */
  constructor(
    message: string,
    readonly status: number,
    readonly retryAfterSeconds = 0,
    /** What someone else has changed since the version that was sent. */
    readonly changes?: Changes,
  ) {
    super(message);
  }
}

export interface Warned {
  warnings?: string[];
}

interface Options {
  method?: string;
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** A token to try in place of the one that is kept. */
  bearer?: string;
}

/** Counts the changes made from this page. Whatever `useData` shows is read again after each. */
export const revision = new Shared(0);
export const refresh = (): void => revision.set(revision.value + 1);

export const memoryPath = (id: string): string => `/memories/${encodeURIComponent(id)}`;

/** Any request to the server, with the token. It gives the answer's JSON or throws an `ApiError`. */
export async function request<T>(url: string, { method, body, headers, signal, bearer }: Options = {}): Promise<T> {
  const sent = bearer ?? token.value;
  const response = await fetch(url, {
    method,
    signal,
    body: body === undefined ? undefined : JSON.stringify(body),
    headers: {
      ...(body !== undefined && { "Content-Type": "application/json" }),
      ...(sent && { Authorization: `Bearer ${sent}` }),
      ...headers,
    },
  }).catch(() => {
    throw new ApiError("The server cannot be reached. Check that Memwell is still running.", 0);
  });
  const answer = await response.json().catch(() => undefined);
  if (response.ok && answer !== undefined) return answer;
  if (response.status === 401) {
    if (sent === token.value) isAskingForToken.set(true);
    throw new ApiError(sent ? "The token is wrong, expired or revoked." : "This server needs a token.", 401);
  }
  // An error of JSON-RPC is an object, and a proxy's is not JSON at all.
  const message = answer?.error?.message ?? answer?.error ?? `The answer could not be read (HTTP ${response.status}).`;
  const retryAfterSeconds = Number(response.headers.get("Retry-After")) || 0;
  throw new ApiError(String(message), response.status, retryAfterSeconds, answer?.changes);
}

export function read<T>(path: string, params?: Params, signal?: AbortSignal): Promise<T & Warned> {
  return request(withQuery(`/api/dashboard${path}`, params), { signal });
}

/** A request that changes something. Its warnings are shown, and the page is brought up to date. */
export async function change<T>(method: string, url: string, body?: unknown): Promise<T> {
  try {
    const result = await request<T & Warned>(url, { method, body });
    for (const warning of result.warnings ?? []) toast(warning, { tone: "warn" });
    refresh();
    return result;
  } catch (error) {
    if (error instanceof ApiError && [404, 409].includes(error.status)) refresh();
    throw error;
  }
}

type Verb = "revert" | "confirm" | "edit" | "unhelpful" | "helpful" | "forget" | "restore";

export function act<T>(id: string, verb: Verb, body: object = {}): Promise<T> {
  return change("POST", `/api/dashboard${memoryPath(id)}/${verb}`, body);
}
