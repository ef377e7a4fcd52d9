/** As much of JSON Schema as Memwell's tools use. */
export interface Schema {
  type: "string" | "integer" | "number" | "boolean" | "array" | "object";
  description?: string;
  enum?: (string | number)[];
  default?: unknown;
  minimum?: number;
  maximum?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: boolean;
  required?: string[];
}

/** What is in the fields, by the dotted path of each. */
export type Typed = Partial<Record<string, string>>;

/** How a value is entered. */
export function kindOf(schema: Schema): "choice" | "text" | "number" | "lines" | "group" | "json" {
  if (schema.enum || schema.type === "boolean") return "choice";
  if (schema.type === "string") return "text";
  if (schema.type === "array") return schema.items?.type === "string" ? "lines" : "json";
  if (schema.type === "object") return schema.additionalProperties ? "json" : "group";
  return "number";
}

/** The arguments of a call. An empty field is left out. */
export function argumentsOf(schema: Schema, typed: Typed, prefix = ""): Record<string, unknown> {
  const entries = Object.entries(schema.properties ?? {}).map(([name, inner]) => [
    name,
    read(inner, typed, prefix + name),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function read(schema: Schema, typed: Typed, path: string): unknown {
  const [kind, text] = [kindOf(schema), typed[path]];
  if (kind === "group") {
    const inner = argumentsOf(schema, typed, `${path}.`);
    return Object.keys(inner).length ? inner : undefined;
  }
  if (!text) return undefined;
  if (schema.type === "string") return text;
  if (kind === "number") return Number(text);
  if (kind === "lines") return text.split("\n").flatMap((line) => line.trim() || []);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`${path} is not valid JSON. ${(error as Error).message}`);
  }
}
