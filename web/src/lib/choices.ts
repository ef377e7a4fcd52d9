import { createContext } from "preact";
import type { Choices } from "./results";

/** The values that filters can take, once they have been read. */
export const ChoicesContext = createContext<Choices | undefined>(undefined);
