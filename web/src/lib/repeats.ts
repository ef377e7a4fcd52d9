let firstButton: Element | null = null;
let hasActed = false;

/** An action has begun, so the rest of the double click that began it does nothing. */
export function noteAction(): void {
  hasActed = true;
}

/**
 * Make a double click or a held Enter count once, on every button of the page.
 *
 * Disabling a button is not enough: the answer can arrive between two clicks and put another button under the
 * pointer. A button that stays in its place and changes no data, such as a pager's, can still be clicked quickly.
 */
export function startIgnoringRepeats(): void {
  addEventListener("click", onClick, { capture: true });
  addEventListener("keydown", onKey, { capture: true });
}

function onClick(event: MouseEvent): void {
  const button = buttonOf(event);
  if (event.detail <= 1) [firstButton, hasActed] = [button, false];
  else if (firstButton && (hasActed || button !== firstButton)) ignore(event);
}

function onKey(event: KeyboardEvent): void {
  if (event.repeat && event.key === "Enter" && (event.ctrlKey || event.metaKey || buttonOf(event))) ignore(event);
}

const buttonOf = ({ target }: Event) => (target instanceof Element ? target.closest("button") : null);

function ignore(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}
