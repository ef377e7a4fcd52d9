import type { Card } from "../../lib/types";

export interface MemoryRecord {
  id: string;
  title: string | null;
  content: string;
  tags: string[];
  version: number;
  parent_id: string | null;
  department: string | null;
  author: string | null;
  agent_id: string | null;
  source: string | null;
  provenance: string;
  access_level: string;
  language: string | null;
  volatility: string;
  confidence_score: number;
  verification_tier: string | null;
  verification_detail: string | null;
  metadata: object | null;
  created_at: string;
  expires_at: string | null;
  valid_to: string | null;
  last_accessed_at: string | null;
  files?: string[];
  trigger?: string;
}

/** An earlier state, with who ended it and when. */
export interface Version {
  version: number;
  changed_fields: string[];
  changed_by: string | null;
  changed_at: string;
}

export interface Detail {
  memory: MemoryRecord;
  card: Card;
  versions: Version[];
  conflicts: Card[];
  related: (Card & { similarity: number })[] | null;
  replaces: Card[];
  replaced_by: Card[];
  links: (Card & { relation: string; is_outgoing: boolean })[];
  code_status?: "unchanged" | "changed" | "gone";
  code_files?: string[];
  branch?: string;
}
