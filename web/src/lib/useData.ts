import { useEffect, useState } from "preact/hooks";
import { type ApiError, read, revision, type Warned } from "./api";
import { type Params, withQuery } from "./router";
import { token } from "./session";
import { useShared } from "./shared";

export interface Loaded<T> {
  /** While the next answer is awaited, this is the last one. */
  data?: T & Warned;
  error?: ApiError;
  isLoading: boolean;
}

interface Answer<T> extends Omit<Loaded<T>, "isLoading"> {
  url?: string;
  asked?: string;
}

/** Read a route under `/api/dashboard`, again after each change or sign-in. A null path reads nothing. */
export function useData<T>(path: string | null, params?: Params): Loaded<T> {
  const url = path === null ? null : withQuery(path, params);
  const asked = JSON.stringify([url, useShared(revision), useShared(token)]);
  const [answer, setAnswer] = useState<Answer<T>>({});

  useEffect(() => {
    if (url === null) return setAnswer({});
    const controller = new AbortController();
    const { signal } = controller;
    let timer: number | undefined;
    const load = async () => {
      try {
        const data = await read<T>(url, {}, signal);
        if (!signal.aborted) setAnswer({ url, asked, data });
      } catch (caught) {
        if (signal.aborted) return;
        const error = caught as ApiError;
        // What is on the page stays there, unless it answers another question, is erased or may no longer be seen.
        const isGone = [403, 404].includes(error.status);
        setAnswer((last) => ({ url, asked, error, data: last.url === url && !isGone ? last.data : undefined }));
        if (error.retryAfterSeconds) timer = setTimeout(load, error.retryAfterSeconds * 1000);
      }
    };
    void load();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [url, asked]);

  return url === null ? { isLoading: false } : { ...answer, isLoading: answer.asked !== asked };
}
