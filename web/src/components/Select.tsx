interface Props {
  label: string;
  /** What choosing nothing is called. Without it, something must be chosen. */
  none?: string;
  value: string | undefined;
  options: readonly string[];
  onChange: (value: string) => void;
}

export function Select({ label, none, value = "", options, onChange }: Props) {
  // A link may name a value that is not on offer, and it still applies.
  const offered = value && !options.includes(value) ? [value, ...options] : options;
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {none && <option value="">{none}</option>}
      {offered.map((option) => (
        <option key={option} value={option}>
          {option}
        </option>
      ))}
    </select>
  );
}
