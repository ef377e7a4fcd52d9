// `make docs` writes this file from the operations' return types. Do not edit it.

export interface ArchiveHit {
  id: string;
  kind: "session" | "commit";
  title: string;
  created_at: string;
  commit?: string;
  session_id?: string;
  agent?: string;
  namespace?: string;
  score: number;
  snippet: string;
  confidence_level: "high" | "medium" | "low";
  files: string[];
  file_count: number;
}

export interface Attention {
  conflicts: number;
  stale: number;
  cases: number;
  gaps: number;
}

export interface Card {
  id: string;
  version: number;
  title: string | null;
  opening: string;
  scope: "global" | "project" | "user" | "team" | "department";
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
  is_pinned: boolean;
}

export interface CardPair {
  earlier: Card;
  later: Card;
  description: string;
}

export interface CaseMemory {
  id: string;
  scope: "global" | "project" | "user" | "team" | "department";
  namespace: string | null;
  title: string | null;
  content: string;
  document_type: string | null;
  source: string | null;
  author: string | null;
  department: string | null;
  tags: string[];
  access_level: "public" | "internal" | "confidential" | "restricted";
  language: string;
  metadata: Record<string, unknown> | null;
  parent_id: string | null;
  chunk_index: number | null;
  version: number;
  created_at: string;
  updated_at: string;
  expires_at: string | null;
  valid_from: string;
  valid_to: string | null;
  superseded_at: string | null;
  access_count: number;
  last_accessed_at: string | null;
  importance_score: number;
  confidence_score: number;
  provenance: "manual" | "vault_sync" | "learning_extraction" | "consolidation_merge" | "import" | "ingest" | "reflection";
  agent_id: string | null;
  volatility: "volatile" | "normal" | "stable";
  verification_tier: "source_verified" | "tool_verified" | "asserted" | "unverified" | null;
  verification_detail: string | null;
  recall_when?: string[];
  files?: string[];
  trigger?: string;
  hold?: boolean;
  pinned?: boolean;
  role: string;
}

export interface CasePage {
  warnings?: string[];
  items: FullCase[];
  total: number;
  limit: number;
  offset: number;
  has_more: boolean;
  counts: Record<string, number>;
}

export interface CaseWithCards {
  id: string;
  kind: "conflict" | "earlier_merge" | "vault_clash" | "forgotten_and_edited" | "stale" | "near_duplicate" | "code_changed" | "proposed" | "learned" | "unused";
  description: string;
  seen: number[];
  fields?: Record<string, FieldChange>;
  sides: Card[];
}

export interface Changed {
  warnings?: string[];
  count: number;
  labels: string[];
  new_readers: string[];
  description: string;
  action: string | null;
}

export interface Choices {
  warnings?: string[];
  principal: string | null;
  is_confined: boolean;
  namespaces: string[];
  departments: string[];
  document_types: string[];
  has_archive: boolean;
  server?: string;
}

export interface Cleared {
  warnings?: string[];
  cleared: number;
}

export interface CodeChange {
  path: string;
  status: "changed" | "gone";
  diff: string | null;
}

export interface Confirmation {
  warnings?: string[];
  action: "confirm";
  confirmed: boolean;
  undo: string;
}

export interface DiffLine {
  type: "ctx" | "add" | "del";
  line: string;
}

export interface DiffSummary {
  added: number;
  removed: number;
  unchanged: number;
}

export interface DismissedCorrection {
  warnings?: string[];
  dismissed: string;
}

export interface FieldChange {
  from: unknown;
  to: unknown;
}

export interface FlaggedConflict {
  type: "contradicted" | "duplicate";
  existing_memory_id: string;
  overlap_score: number;
  description: string;
}

export interface ForgetResult {
  warnings?: string[];
  export?: MemoryRecord;
  versions?: VersionRecord[];
  forgotten: boolean;
  mode: "hard" | "soft";
  recoverable: boolean;
}

export interface FullCase {
  id: string;
  kind: "conflict" | "earlier_merge" | "vault_clash" | "forgotten_and_edited" | "stale" | "near_duplicate" | "code_changed" | "proposed" | "learned" | "unused";
  description: string;
  seen: number[];
  fields?: Record<string, FieldChange>;
  memories: CaseMemory[];
  verdicts: Verdict[];
  caution?: string;
  code?: CodeChange[];
  proposal?: ProposedCorrection;
}

export interface Gaps {
  warnings?: string[];
  gaps: KnowledgeGap[];
}

export interface GraphData {
  warnings?: string[];
  nodes: GraphNode[];
  edges: [number, number, number][];
  themes: string[];
  total: number;
  total_edges: number;
}

export interface GraphNode {
  id: string;
  label: string;
  scope: "global" | "project" | "user" | "team" | "department";
  importance: number;
  links: number;
  theme: number | null;
}

export interface GrowthPoint {
  day: string;
  total: number;
}

export interface HookTotals {
  times: number;
  tokens: number;
}

export interface Injection {
  at: string;
  hook: string;
  session: string;
  namespace: string | null;
  route: string;
  tokens: number;
  also: string;
  memories: RecalledMemory[];
  erased_tokens: number;
  event: string | null;
  asked: string | null;
}

export interface KnowledgeGap {
  query: string;
  count: number;
}

export interface LinkedCard {
  id: string;
  version: number;
  title: string | null;
  opening: string;
  scope: "global" | "project" | "user" | "team" | "department";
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
  is_pinned: boolean;
  relation: string;
  is_outgoing: boolean;
}

export interface Marked {
  warnings?: string[];
  id: string;
  action: string;
}

export interface MemoryDetail {
  warnings?: string[];
  replaces: LinkedCard[];
  replaced_by: LinkedCard[];
  links: LinkedCard[];
  memory: MemoryRecord;
  card: Card;
  versions: VersionSummary[];
  conflicts: Card[];
  related: RelatedCard[] | null;
  left_out_in: string[];
  code_status?: "unchanged" | "changed" | "gone";
  code_files?: string[];
  branch?: string;
}

export interface MemoryRecord {
  id: string;
  scope: "global" | "project" | "user" | "team" | "department";
  namespace: string | null;
  title: string | null;
  content: string;
  document_type: string | null;
  source: string | null;
  author: string | null;
  department: string | null;
  tags: string[];
  access_level: "public" | "internal" | "confidential" | "restricted";
  language: string;
  metadata: Record<string, unknown> | null;
  parent_id: string | null;
  chunk_index: number | null;
  version: number;
  created_at: string;
  updated_at: string;
  expires_at: string | null;
  valid_from: string;
  valid_to: string | null;
  superseded_at: string | null;
  access_count: number;
  last_accessed_at: string | null;
  importance_score: number;
  confidence_score: number;
  provenance: "manual" | "vault_sync" | "learning_extraction" | "consolidation_merge" | "import" | "ingest" | "reflection";
  agent_id: string | null;
  volatility: "volatile" | "normal" | "stable";
  verification_tier: "source_verified" | "tool_verified" | "asserted" | "unverified" | null;
  verification_detail: string | null;
  recall_when?: string[];
  files?: string[];
  trigger?: string;
  hold?: boolean;
  pinned?: boolean;
}

export interface Missed {
  id: string;
  label: string;
  title: string | null;
  opening: string;
  muted: boolean;
  confidence: number;
  reason: string;
}

export interface Muted {
  warnings?: string[];
  id: string;
  muted: boolean;
}

export interface Neighbour {
  id: string;
  label: string;
  relations: string[];
}

export interface Neighbours {
  warnings?: string[];
  neighbours: Neighbour[];
  total: number;
}

export interface Opened {
  id: string;
  kind: "session" | "commit";
  title: string;
  created_at: string;
  commit?: string;
  session_id?: string;
  agent?: string;
  namespace?: string;
  warnings?: string[];
  author?: string;
  message?: string;
  turns?: Turn[];
  earlier_page?: number;
  later_page?: number;
  notice: string;
  files: string[];
  file_count: number;
}

export interface Overview {
  warnings?: string[];
  stats: Stats;
  growth: GrowthPoint[];
  latest: Card[];
  attention: Attention;
}

export interface PageCard {
  warnings?: string[];
  items: Card[];
  total: number;
  limit: number;
  offset: number;
  has_more: boolean;
}

export interface PassagePiece {
  text: string;
  is_match: boolean;
}

export interface ProposedCorrection {
  id: string;
  text: string;
  project: string | null;
  sessions: number;
  latest: TypedCorrection[];
}

export interface ProposedCorrections {
  warnings?: string[];
  has_archive: boolean;
  total: number;
  items: ProposedCorrection[];
}

export interface RecalledMemory {
  id: string;
  label: string;
  title: string | null;
  opening: string;
  muted: boolean;
  reason: string;
  tokens: number;
  shown: string | null;
}

export interface Receipts {
  warnings?: string[];
  recalls: Injection[];
  last_7_days: Record<string, HookTotals>;
}

export interface RelatedCard {
  id: string;
  version: number;
  title: string | null;
  opening: string;
  scope: "global" | "project" | "user" | "team" | "department";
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
  is_pinned: boolean;
  similarity: number;
}

export interface Removed {
  sessions: number;
  parts: number;
  commits: number;
}

export interface RestoreResult {
  warnings?: string[];
  restored: boolean;
  message: string;
  reinstated?: boolean;
  uncondensed?: boolean;
}

export interface ReviewQueue {
  warnings?: string[];
  conflicts: CardPair[];
  conflict_count: number;
  cases: CaseWithCards[];
  case_count: number;
  stale: Card[];
  stale_count: number;
  duplicates: CardPair[];
  gaps: KnowledgeGap[];
}

export interface SavedNote {
  warnings?: string[];
  memory: MemoryRecord;
  new_readers: string[];
}

export interface SearchCard {
  id: string;
  version: number;
  title: string | null;
  opening: string;
  scope: "global" | "project" | "user" | "team" | "department";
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
  is_pinned: boolean;
  passage: PassagePiece[];
  confidence: "high" | "medium" | "low";
  match_type: "hybrid" | "vector" | "keyword";
  parent_id: string | null;
  location: string | null;
  possibly_outdated_by: string | null;
}

export interface SearchCards {
  warnings?: string[];
  results: SearchCard[];
  total: number;
  no_good_match: boolean;
  suggestions: string[];
  archived?: ArchiveHit[];
}

export interface SettledCase {
  warnings?: string[];
  id: string;
  kind: "conflict" | "earlier_merge" | "vault_clash" | "forgotten_and_edited" | "stale" | "near_duplicate" | "code_changed" | "proposed" | "learned" | "unused";
  effect: string;
  retired: string | null;
  action: string;
}

export interface SettledPair {
  warnings?: string[];
  retired: string | null;
}

export interface Shown {
  id: string;
  label: string;
  title: string | null;
  opening: string;
  muted: boolean;
  shown: string;
  reason: string;
  tokens: number;
}

export interface SimilarMemory {
  id: string;
  title: string | null;
  snippet: string;
  may_conflict: boolean;
}

export interface Stats {
  warnings?: string[];
  total_memories: number;
  total_chunks: number;
  total_documents: number;
  by_scope: Record<string, number>;
  by_department: Record<string, number>;
  by_document_type: Record<string, number>;
  total_content_bytes: number;
  database_size_bytes: number | null;
  expired_count: number;
  embedding_model: string | null;
  waiting_for_embedding: number;
  compute_window?: Record<string, unknown>;
}

export interface StoreResult {
  warnings?: string[];
  conflicts?: FlaggedConflict[];
  similar?: SimilarMemory[];
  changed?: Record<string, FieldChange>;
  stored: boolean;
  memory: MemoryRecord;
  operation: "ADD" | "UPDATE" | "DELETE" | "NOOP";
  operation_reason: string;
  superseded?: string[];
  superseded_nothing?: boolean;
  no_project?: string;
}

export interface TagChoices {
  warnings?: string[];
  tags: string[];
}

export interface Trial {
  warnings?: string[];
  namespace: string | null;
  recalled: Shown[];
  missed: Missed[];
  tokens: number;
}

export interface Turn {
  kind: "user" | "agent" | "ran" | "failed" | "edited" | "commit" | "output";
  at: string;
  text: string;
  is_hit?: boolean;
  is_continued?: boolean;
}

export interface TypedCorrection {
  id: string;
  agent: string;
  session_id: string;
  date: string;
  text: string;
}

export interface UndoneAction {
  warnings?: string[];
  id: string;
  description: string;
  count: number;
}

export interface Verdict {
  keep: string;
  label: string;
  effect: string;
  command: string;
}

export interface VersionDiff {
  warnings?: string[];
  has_more?: boolean;
  next_offset?: number;
  total?: number;
  from: number;
  to: number;
  memory_id: string;
  diff: DiffLine[];
  summary: DiffSummary;
  fields: Record<string, FieldChange>;
  error?: string;
}

export interface VersionRecord {
  id: string;
  memory_id: string;
  version: number;
  content: string;
  title: string | null;
  metadata: string | null;
  changed_by: string | null;
  given_editor?: string;
  changed_at: string;
  changed_fields: string[];
  tags?: string[];
  recall_when?: string[];
  expires_at?: string | null;
  files?: string[];
  trigger?: string | null;
  hold?: boolean;
  importance_score?: number;
  importance_is_fixed?: boolean;
  confidence_score?: number;
  volatility?: "volatile" | "normal" | "stable";
  verification_tier?: "source_verified" | "tool_verified" | "asserted" | "unverified" | null;
  verification_detail?: string | null;
  document_type?: string | null;
  source?: string | null;
  author?: string | null;
  department?: string | null;
  language?: string;
  agent_id?: string | null;
  provenance?: "manual" | "vault_sync" | "learning_extraction" | "consolidation_merge" | "import" | "ingest" | "reflection";
  scope?: "global" | "project" | "user" | "team" | "department";
  namespace?: string | null;
  access_level?: "public" | "internal" | "confidential" | "restricted";
}

export interface VersionRestoreResult {
  warnings?: string[];
  restored: boolean;
  restored_from_version?: number;
  memory?: MemoryRecord;
  reason?: string;
}

export interface VersionSummary {
  version: number;
  title: string | null;
  changed_fields: string[];
  changed_by: string | null;
  changed_at: string;
}
