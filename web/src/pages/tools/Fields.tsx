import { useId } from "preact/hooks";
import { kindOf, type Schema, type Typed } from "./schema";

interface Props {
  schema: Schema;
  typed: Typed;
  onType: (path: string, text: string) => void;
}

// A schema does not say which strings may run to several lines.
const PROSE = /content|text|insight|transcript|summary|note/;
const PLACEHOLDERS: Partial<Record<string, string>> = { lines: "One on each line", json: "JSON" };

const AT_FIRST = 6;

/** A field for each property of an object. Of many, the later optional ones are folded away. */
export function Fields({ schema, prefix = "", ...shared }: Props & { prefix?: string }) {
  const isRequired = (name: string) => !prefix && !!schema.required?.includes(name);
  const all = Object.entries(schema.properties ?? {});
  const folded = all.length > AT_FIRST + 3 ? all.slice(AT_FIRST).filter(([name]) => !isRequired(name)) : [];
  const filled = folded.filter(([name]) => shared.typed[prefix + name]).length;
  const grid = (properties: typeof all) => (
    <div class="tool-fields">
      {properties.map(([name, inner]) =>
        kindOf(inner) === "group" ? (
          <fieldset key={name} class="wide panel">
            <legend>{name}</legend>
            <Fields {...shared} schema={inner} prefix={`${prefix}${name}.`} />
          </fieldset>
        ) : (
          <Field key={name} {...shared} schema={inner} path={prefix + name} isRequired={isRequired(name)} />
        ),
      )}
    </div>
  );
  return (
    <>
      {grid(all.filter((property) => !folded.includes(property)))}
      {folded.length > 0 && (
        <details onInvalidCapture={(event) => event.currentTarget.toggleAttribute("open", true)}>
          <summary class="muted">
            {folded.length} more fields{filled > 0 && `, ${filled} filled in`}
          </summary>
          {grid(folded)}
        </details>
      )}
    </>
  );
}

function Field({ schema, typed, onType, path, isRequired }: Props & { path: string; isRequired: boolean }) {
  const id = useId();
  const kind = kindOf(schema);
  const isWide = kind === "json" || (kind === "text" && PROSE.test(path));
  const fallback = schema.default === undefined ? PLACEHOLDERS[kind] : `Default: ${schema.default}`;
  const common = {
    id,
    required: isRequired,
    value: typed[path] ?? "",
    "aria-describedby": schema.description && `${id}-about`,
    onInput: (event: Event) => onType(path, (event.currentTarget as HTMLInputElement).value),
  };
  return (
    <div class={`field ${isWide ? "wide" : ""}`}>
      <span class="row">
        <label for={id}>{path}</label>
        {isRequired && <span class="meta">required</span>}
      </span>
      {kind === "choice" ? (
        <select {...common}>
          <option value="">{fallback}</option>
          {(schema.enum ?? ["true", "false"]).map((option) => (
            <option key={option}>{option}</option>
          ))}
        </select>
      ) : kind === "number" ? (
        <input
          {...common}
          type="number"
          placeholder={fallback}
          min={schema.minimum}
          max={schema.maximum}
          step={schema.type === "integer" ? 1 : "any"}
        />
      ) : isWide || kind === "lines" ? (
        <textarea {...common} dir="auto" placeholder={fallback} rows={isWide ? 3 : 1} />
      ) : (
        <input {...common} type="text" dir="auto" placeholder={fallback} autocomplete="off" />
      )}
      {schema.description && (
        <span id={`${id}-about`} class="meta">
          {schema.description}
        </span>
      )}
    </div>
  );
}
