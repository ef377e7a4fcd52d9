import type { ComponentChildren } from "preact";

interface Props {
  tone?: "warn" | "bad";
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function Notice({ tone, action, children }: Props) {
  return (
    <div class={`notice ${tone ?? ""}`} role={tone === "bad" ? "alert" : "status"}>
      <div>{children}</div>
      {action}
    </div>
  );
}
