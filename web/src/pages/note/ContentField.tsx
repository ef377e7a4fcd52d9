import { useLayoutEffect, useRef, useState } from "preact/hooks";

interface Props {
  parts: string[];
  isReadOnly: boolean;
  onChange: (parts: string[]) => void;
}

export function ContentField({ parts, isReadOnly, onChange }: Props) {
  const [shown, setShown] = useState(0);
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => field.current?.focus(), []);
  return (
    <div class="field">
      <label for="content">Content</label>
      {parts.length > 1 && (
        <select
          aria-label="Part to edit"
          value={shown}
          onChange={(event) => setShown(event.currentTarget.selectedIndex)}
        >
          {parts.map((part, place) => (
            <option value={place}>{`Part ${place + 1} of ${parts.length}: ${part.slice(0, 60)}…`}</option>
          ))}
        </select>
      )}
      <textarea
        key={shown}
        id="content"
        ref={field}
        dir="auto"
        rows={(parts[shown]?.length ?? 0) > 400 ? 14 : 5}
        required={parts.length === 1}
        spellcheck={false}
        readOnly={isReadOnly}
        value={parts[shown]}
        onInput={(event) => onChange(parts.with(shown, event.currentTarget.value))}
      />
    </div>
  );
}
