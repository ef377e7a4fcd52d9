import { useContext } from "preact/hooks";
import { Icon, type IconName } from "../components/Icon";
import { Select } from "../components/Select";
import logo from "../icon.svg";
import { ChoicesContext } from "../lib/choices";
import { href, setParams, useNamespace, usePath } from "../lib/router";
import { signOut, token } from "../lib/session";
import { useShared } from "../lib/shared";
import { switchTheme, theme } from "../lib/theme";
import { ROUTES } from "./routes";

export function Sidebar({ onListKeys }: { onListKeys: () => void }) {
  const path = usePath();
  const namespace = useNamespace();
  const choices = useContext(ChoicesContext);
  const otherTheme = useShared(theme) === "dark" ? "light" : "dark";
  const isSignedIn = useShared(token) !== null;
  return (
    <header class="sidebar">
      <a class="brand" href={href("/")}>
        <img src={logo} alt="" width="20" height="20" />
        Memwell
      </a>
      <Select
        label="Namespace"
        none={choices?.is_confined ? undefined : "All namespaces"}
        value={namespace ?? (choices?.is_confined ? choices.namespaces[0] : "")}
        options={choices?.namespaces ?? []}
        onChange={(chosen) => setParams({ namespace: chosen, page: null })}
      />
      <nav aria-label="Pages">
        {ROUTES.map((route) => (
          <a key={route.path} href={href(route.path)} aria-current={route.path === path ? "page" : undefined}>
            <Icon name={route.icon} />
            {route.name}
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
