import "./query.css";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { stepRow } from "../lib/keys";
import { setParams } from "../lib/router";
import { Icon } from "./Icon";

const PAUSE_MILLIS = 150;

/** The address follows what is typed, after a pause; and the field follows the address. */
export function QueryField({ query, label, isFocused = true }: { query: string; label: string; isFocused?: boolean }) {
  const [typed, setTyped] = useState(query);
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef(0);
  useLayoutEffect(() => setTyped(query), [query]);
  useLayoutEffect(() => {
    if (isFocused) input.current?.focus();
    return () => clearTimeout(timer.current);
  }, []);

  function type(text: string) {
    setTyped(text);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => setParams({ q: text, page: null }, { replace: true }), PAUSE_MILLIS);
  }

  function leaveForResults(event: KeyboardEvent) {
    if (event.isComposing || !["ArrowDown", "Enter"].includes(event.key)) return;
    event.preventDefault();
    stepRow(1);
  }

  return (
    <search class="query">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        dir="auto"
        aria-label={label}
        placeholder={label}
        maxLength={1000}
        value={typed}
        onInput={(event) => type(event.currentTarget.value)}
        onKeyDown={leaveForResults}
      />
    </search>
  );
}
