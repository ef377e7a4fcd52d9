import { useEffect, useState } from "preact/hooks";
import { ApiError, request, revision } from "../../lib/api";
import { token } from "../../lib/session";
import { useShared } from "../../lib/shared";
import type { Loaded } from "../../lib/useData";
import type { Schema } from "./schema";

export interface Tool {
  name: string;
  description: string;
  inputSchema: Schema;
  annotations: { readOnlyHint: boolean; destructiveHint: boolean };
}

async function send<T>(method: string, params: object): Promise<T> {
  const { result, error } = await request<{ result: T; error?: { message: string } }>("/mcp", {
    method: "POST",
    headers: { Accept: "application/json, text/event-stream" },
    body: { jsonrpc: "2.0", id: 1, method, params },
  });
  if (error) throw new ApiError(error.message, 200);
  return result;
}

/** The tool's answer, indented if it is JSON. Its refusal is thrown. */
export async function callTool(name: string, values: object): Promise<string> {
  const result = await send<{ content: { text: string }[]; isError?: boolean }>("tools/call", {
    name,
    arguments: values,
  });
  const text = result.content.map((part) => part.text).join("\n");
  if (result.isError) throw new Error(text);
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    return text;
  }
}

/** The server's tools do not change, so they are asked for again only after a failure. */
export function useTools(): Loaded<Tool[]> {
  const [loaded, setLoaded] = useState<Loaded<Tool[]>>({ isLoading: true });
  useEffect(() => {
    if (loaded.data) return;
    send<{ tools: Tool[] }>("tools/list", {}).then(
      ({ tools }) => setLoaded({ data: tools.toSorted((a, b) => a.name.localeCompare(b.name)), isLoading: false }),
      (error) => setLoaded((last) => (last.data ? last : { error, isLoading: false })),
    );
  }, [useShared(revision), useShared(token)]);
  return loaded;
}
