import { useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ConfirmDialog } from "../components/Confirm";
import { Notice } from "../components/Notice";
import { Page } from "../components/Page";
import { ChoicesContext } from "../lib/choices";
import { InboxContext } from "../lib/inbox";
import { useShortcuts } from "../lib/keys";
import type { CasePage, Choices } from "../lib/results";
import { href, navigate, useNamespace, usePath } from "../lib/router";
import { isAskingForToken } from "../lib/session";
import { useShared } from "../lib/shared";
import { switchTheme } from "../lib/theme";
import { useData } from "../lib/useData";
import { Memory } from "../pages/Memory";
import { NewNote } from "../pages/NewNote";
import { memoryIdIn, ROUTES } from "./routes";
import { ShortcutList } from "./ShortcutList";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";
import { MissedEdit, Toasts, undoLatest } from "./Toasts";

export function App() {
  const path = usePath();
  const namespace = useNamespace();
  const choices = useData<Choices>("/choices", { namespace }).data;
  const inbox = useData<CasePage>("/cases", { namespace, limit: 1 });
  const [isListingKeys, setListingKeys] = useState(false);
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(path);

  useShortcuts([
    { keys: "/", label: "Search", run: focusSearch },
    ...ROUTES.map(({ key, name, path }) => ({
      keys: `g ${key}`,
      label: `Go to ${name}`,
      run: () => navigate(href(path)),
    })),
    { keys: "g n", label: "Write a new note", run: () => navigate(href("/new")) },
    { keys: "u", label: "Undo", run: undoLatest },
    { keys: "t", label: "Switch theme", run: switchTheme },
    { keys: "?", label: "List the shortcuts", run: () => setListingKeys(true) },
  ]);

  useLayoutEffect(() => {
    if (shownPath.current === path) return;
    shownPath.current = path;
    scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [path]);

  return (
    <ChoicesContext.Provider value={choices}>
      <a class="skip" href="#main">
        Skip to content
      </a>
      <InboxContext.Provider value={inbox}>
        <Sidebar onListKeys={() => setListingKeys(true)} />
        <main id="main" class="stack" ref={main} tabIndex={-1}>
          <CurrentPage key={path} path={path} />
        </main>
      </InboxContext.Provider>
      <Toasts />
      <MissedEdit />
      <ConfirmDialog />
      {useShared(isAskingForToken) && <SignIn />}
      {isListingKeys && <ShortcutList onClose={() => setListingKeys(false)} />}
    </ChoicesContext.Provider>
  );
}

function focusSearch(): void {
  if (location.pathname === "/search") document.querySelector<HTMLInputElement>("main [type=search]")?.select();
  else navigate(href("/search"));
}

function CurrentPage({ path }: { path: string }) {
  const [error] = useErrorBoundary((caught) => reportError(caught));
  if (error) {
    return (
      <Page title="Something went wrong">
        <Notice tone="bad">This page could not be shown ({String(error)}). Reload it to try again.</Notice>
      </Page>
    );
  }
  if (path === "/new") return <NewNote />;
  const id = memoryIdIn(path);
  const route = ROUTES.find((one) => one.path === path);
  return id ? <Memory id={id} /> : route ? <route.page /> : <Page title="No such page" />;
}
