import { NamespaceField } from "../../components/NamespaceField";
import { Select } from "../../components/Select";
import { SCOPES } from "../../lib/types";
import type { Fields } from "./drafts";

interface Props {
  fields: Fields;
  set: (changes: Partial<Fields>) => void;
}

type Named<T> = { [Name in keyof Fields]: Fields[Name] extends T ? Name : never }[keyof Fields];

const LEVELS = ["public", "internal", "confidential", "restricted"];

function controls({ fields, set }: Props) {
  const bound = (name: Named<string>) => ({
    value: fields[name],
    onInput: (event: { currentTarget: { value: string } }) => set({ [name]: event.currentTarget.value }),
  });
  return {
    bound,
    text: (label: string, name: Named<string>, placeholder?: string) => (
      <label class="field">
        {label}
        <input type="text" dir="auto" placeholder={placeholder} {...bound(name)} />
      </label>
    ),
    lines: (label: string, name: Named<string>, placeholder: string) => (
      <div class="field">
        <label for={name}>{label}</label>
        <textarea id={name} dir="auto" rows={2} placeholder={placeholder} {...bound(name)} />
      </div>
    ),
    choice: (label: string, name: Named<string>, options: readonly string[], none?: string) => (
      <div class="field">
        {label}
        <Select
          label={label}
          none={none}
          value={fields[name]}
          options={options}
          onChange={(to) => set({ [name]: to })}
        />
      </div>
    ),
    check: (label: string, name: Named<boolean>, meaning: string) => (
      <label class="check">
        <input
          type="checkbox"
          checked={fields[name]}
          onChange={(event) => set({ [name]: event.currentTarget.checked })}
        />
        {label} <span class="meta">{meaning}</span>
      </label>
    ),
  };
}

export function MainFields(props: Props) {
  const { text, lines, choice, check } = controls(props);
  return (
    <>
      <div class="row">
        <NamespaceField value={props.fields.namespace} onChange={(namespace) => props.set({ namespace })} />
        {text("Tags", "tags", "Separated by commas")}
        {choice("Access level", "access_level", LEVELS)}
      </div>
      <fieldset class="stack">
        <legend>When it comes back</legend>
        {lines("Recall when", "recall_when", "A situation on each line, such as: no email arrives in staging")}
        <div class="row">
          {lines("Files", "files", "A path or glob on each line, such as src/pay/**")}
          {text("Command", "trigger", "A pattern, such as git push*")}
        </div>
        {check("Hold", "hold", "Stop the first matching edit or command, so that this is read first")}
        {check("Pinned", "pinned", "Show it at the start of every session")}
        {check("Muted", "muted", "Never show it unasked; searches still find it")}
      </fieldset>
    </>
  );
}

export function MoreFields(props: Props) {
  const { bound, text, choice } = controls(props);
  return (
    <details>
      <summary>More fields</summary>
      <div class="row">
        <label class="field">
          Expires
          <input type="date" max="9999-12-31" {...bound("expiry")} />
        </label>
        {text("Type", "document_type", "Such as decision")}
        <label class="field">
          Importance
          <input type="number" min="0" max="1" step="0.01" placeholder="0 to 1" {...bound("importance")} />
        </label>
        {choice("Scope", "scope", SCOPES)}
        {choice(
          "Volatility",
          "volatility",
          ["volatile", "normal", "stable"],
          props.fields.volatility ? undefined : "From the text",
        )}
        {text("Department", "department")}
        {text("Source", "source")}
      </div>
    </details>
  );
}
