import type { FieldChange } from "./results";

export const SCOPES = ["global", "project", "user", "team", "department"] as const;
export type Scope = (typeof SCOPES)[number];

/** For each field that differs, its value in both. */
export type Changes = Record<string, FieldChange>;
