import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { ChoicesContext } from "../lib/choices";
import { type Params, setParams, useParams } from "../lib/router";
import { SCOPES } from "../lib/types";
import { Select } from "./Select";

const NAMES = ["scope", "department", "document_type", "tag"];

export const setFilter = (changes: Params): void => setParams({ ...changes, page: null });

/** The values in the address of the common filters, and of those that are `also` named. */
export function useFilters(also: string[]): Params {
  const params = useParams();
  return Object.fromEntries([...NAMES, ...also].map((name) => [name, params[name]]));
}

export const isFiltered = (filters: Params): boolean => Object.values(filters).some(Boolean);

/** The `ref` of a field that shows this value, except while someone is typing in it. */
export const following = (value: string | undefined) => (input: HTMLInputElement | null) => {
  if (input && input !== document.activeElement) input.value = value ?? "";
};

interface Props {
  values: Params;
  /** Leaves out the filters that only notes have. */
  withoutCommon?: boolean;
  children: ComponentChildren;
}

export function Filters({ values, withoutCommon, children }: Props) {
  const choices = useContext(ChoicesContext);
  const params = useParams();
  const bound = (name: string) => ({ value: params[name], onChange: (value: string) => setFilter({ [name]: value }) });
  const clear = () => setFilter(Object.fromEntries(Object.keys(values).map((name) => [name, null])));
  return (
    <div class="row filters">
      {!withoutCommon && (
        <>
          <Select label="Scope" none="Any scope" options={SCOPES} {...bound("scope")} />
          <Select label="Type" none="Any type" options={choices?.document_types ?? []} {...bound("document_type")} />
          <Select
            label="Department"
            none="Any department"
            options={choices?.departments ?? []}
            {...bound("department")}
          />
          <input
            type="text"
            dir="auto"
            aria-label="Tag"
            placeholder="Tag"
            ref={following(params.tag)}
            onChange={(event) => setFilter({ tag: event.currentTarget.value.trim() })}
          />
        </>
      )}
      {children}
      {isFiltered(values) && (
        <button type="button" class="quiet" onClick={clear}>
          Clear filters
        </button>
      )}
    </div>
  );
}
