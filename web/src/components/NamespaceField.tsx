import { useContext, useId } from "preact/hooks";
import { ChoicesContext } from "../lib/choices";

/** A project's name. It offers those that exist, and takes a new one too. */
export function NamespaceField({ value, onChange }: { value: string; onChange: (value: string) => void }) {
  const list = useId();
  return (
    <>
      <label class="field">
        Project
        <input
          type="text"
          dir="auto"
          list={list}
          placeholder="Every project"
          value={value}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
      </label>
      <datalist id={list}>
        {useContext(ChoicesContext)?.namespaces.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}
