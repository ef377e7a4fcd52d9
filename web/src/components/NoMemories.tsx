import { href, useNamespace } from "../lib/router";
import { Empty } from "./Page";

export function NoMemories() {
  return (
    <Empty title={useNamespace() ? "No memories in this namespace" : "No memories yet"}>
      Run <code>memwell init</code> to connect your agent, and ask it to remember something. Or{" "}
      <a href={href("/new")}>write a note</a> yourself, here or with{" "}
      <code>memwell add "Deploys go out on Tuesdays."</code>
    </Empty>
  );
}
