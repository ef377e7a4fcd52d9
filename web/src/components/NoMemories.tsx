import { useNamespace } from "../lib/router";
import { Empty } from "./Page";

export function NoMemories() {
  return (
    <Empty title={useNamespace() ? "No memories in this namespace" : "No memories yet"}>
      Run <code>memwell init</code> to connect your agent, and ask it to remember something. Or add a note yourself with{" "}
      <code>memwell add "Deploys go out on Tuesdays."</code>
    </Empty>
  );
}
