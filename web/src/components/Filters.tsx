import type { ComponentChildren, RefObject } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ChoicesContext } from "../lib/choices";
import type { TagChoices } from "../lib/results";
import { type Params, setParams, useNamespace, useParams } from "../lib/router";
import { SCOPES } from "../lib/types";
import { useData } from "../lib/useData";
import { Select } from "./Select";

const NAMES = ["scope", "department", "document_type", "tag"];

export const setFilter = (changes: Params): void => setParams({ ...changes, page: null });

/** The values in the address of the common filters, and of those that are `also` named. */
export function useFilters(also: string[]): Params {
  const params = useParams();
  return Object.fromEntries([...NAMES, ...also].map((name) => [name, params[name]]));
}

export const isFiltered = (filters: Params): boolean => Object.values(filters).some(Boolean);

/** The `ref` of a field that shows a parameter. What is typed there stays until the address changes, as by Back. */
export function useFollowing(name: string): RefObject<HTMLInputElement | null> {
  const input = useRef<HTMLInputElement>(null);
  const value = useParams()[name] ?? "";
  useLayoutEffect(() => {
    if (input.current && input.current.value !== value) input.current.value = value;
  }, [value, location.search]);
  return input;
}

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
          <TagFilter />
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

function TagFilter() {
  // Nothing is read until someone enters the field.
  const [start, setStart] = useState<string | null>(null);
  const offered = useData<TagChoices>(start === null ? null : "/tags", { namespace: useNamespace(), start });
  const offer = ({ currentTarget }: { currentTarget: HTMLInputElement }) => setStart(currentTarget.value.trim());
  return (
    <>
      <input
        type="text"
        dir="auto"
        aria-label="Tag"
        placeholder="Tag"
        autocomplete="off"
        list="tag-choices"
        ref={useFollowing("tag")}
        onFocus={offer}
        onInput={offer}
        onChange={(event) => setFilter({ tag: event.currentTarget.value.trim() })}
      />
      <datalist id="tag-choices">
        {offered.data?.tags.map((tag) => (
          <option key={tag} value={tag} />
        ))}
      </datalist>
    </>
  );
}
