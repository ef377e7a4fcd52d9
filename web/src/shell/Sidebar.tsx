import { useContext } from "preact/hooks";
import { Icon, type IconName } from "../components/Icon";
import { Select } from "../components/Select";
import logo from "../icon.svg";
import { ChoicesContext } from "../lib/choices";
import { number } from "../lib/format";
import { InboxContext } from "../lib/inbox";
import { href, setParams, useNamespace, usePath } from "../lib/router";
import { signOut, token } from "../lib/session";
import { useShared } from "../lib/shared";
import { switchTheme, theme } from "../lib/theme";
import { ROUTES } from "./routes";

const MOST_COUNTED = 99;

export function Sidebar({ onListKeys }: { onListKeys: () => void }) {
  const path = usePath();
  const namespace = useNamespace();
  const choices = useContext(ChoicesContext);
  const waiting = useContext(InboxContext).data?.total ?? 0;
  const otherTheme = useShared(theme) === "dark" ? "light" : "dark";
  const isSignedIn = useShared(token) !== null;
  return (
    <header class="sidebar">
      <a class="brand" href={href("/")}>
        <img src={logo} alt="" width="20" height="20" />
        <span>Memwell</span>
      </a>
      <Select
        label="Namespace"
        none={choices?.is_confined ? undefined : "All namespaces"}
        value={namespace ?? (choices?.is_confined ? choices.namespaces[0] : "")}
        options={choices?.namespaces ?? []}
        onChange={(chosen) => setParams({ namespace: chosen, page: null })}
      />
      <a class="button new-note" href={href("/new")}>
        <Icon name="plus" />
        <span>New note</span>
      </a>
      <nav aria-label="Pages">
        {ROUTES.map((route) => (
          <a key={route.path} href={href(route.path)} aria-current={route.path === path ? "page" : undefined}>
            <Icon name={route.icon} />
            {route.name}
            {route.path === "/review" && waiting > 0 && (
              <span class="waiting" title={`${number(waiting)} waiting for a verdict`}>
                {waiting > MOST_COUNTED ? `${MOST_COUNTED}+` : waiting}
              </span>
            )}
          </a>
        ))}
      </nav>
      {choices?.server && (
        <p class="server muted" title={choices.server}>
          Team server <bdi>{new URL(choices.server).host}</bdi>
        </p>
      )}
      <div class="settings">
        {choices?.principal && <bdi class="principal muted clip">{choices.principal}</bdi>}
        <IconButton icon="theme" label={`Switch to the ${otherTheme} theme`} onClick={switchTheme} />
        <IconButton icon="keys" label="Keyboard shortcuts" onClick={onListKeys} />
        {isSignedIn && <IconButton icon="leave" label="Sign out" onClick={signOut} />}
      </div>
    </header>
  );
}

function IconButton({ icon, label, onClick }: { icon: IconName; label: string; onClick: () => void }) {
  return (
    <button type="button" class={`quiet ${icon}`} aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}
