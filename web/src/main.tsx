import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/components.css";
import "./styles/shell.css";
import { render } from "preact";
import { startShortcuts } from "./lib/keys";
import { startRouter } from "./lib/router";
import { takeTokenFromAddress } from "./lib/session";
import { startTheme } from "./lib/theme";
import { App } from "./shell/App";
import { isPage } from "./shell/routes";

takeTokenFromAddress();
startTheme();
startRouter(isPage);
startShortcuts();
render(<App />, document.getElementById("app") as HTMLElement);
