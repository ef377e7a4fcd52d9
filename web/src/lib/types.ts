export const SCOPES = ["global", "project", "user", "team", "department"] as const;
export type Scope = (typeof SCOPES)[number];

/** A memory as a list shows it. */
export interface Card {
  id: string;
  version: number;
  title: string | null;
  opening: string;
  scope: Scope;
  namespace: string | null;
  document_type: string | null;
  tags: string[];
  importance: number;
  groundedness: number;
  access_count: number;
  created_at: string;
  updated_at: string;
  expires_at: string | null;
  state: "live" | "superseded" | "forgotten";
  is_stale: boolean;
  is_muted: boolean;
}

/** For each field that differs, its value in both. */
export type Changes = Record<string, { from: unknown; to: unknown }>;

export interface Choices {
  principal: string | null;
  is_confined: boolean;
  namespaces: string[];
  departments: string[];
  document_types: string[];
}
