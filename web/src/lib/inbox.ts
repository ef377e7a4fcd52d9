import { createContext } from "preact";
import type { CasePage } from "./results";
import type { Loaded } from "./useData";

/** How many cases wait for a verdict. It is read once for the sidebar and the overview. */
export const InboxContext = createContext<Loaded<Pick<CasePage, "total" | "counts">>>({ isLoading: true });
