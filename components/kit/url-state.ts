import { useSearchParams } from "next/navigation";

/** A filter that lives in the address, so that a page can be reloaded, shared and come back to. */
export function useUrlState<Value extends string = string>(
  name: string,
  choices?: readonly Value[],
): Value | undefined {
  const value = useSearchParams().get(name) || undefined;
  return choices ? choices.find((choice) => choice === value) : (value as Value | undefined);
}

/** `undefined` or an empty text takes one out. */
export function setUrlState(changes: Record<string, string | number | undefined>): void {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined || value === "") url.searchParams.delete(name);
    else url.searchParams.set(name, String(value));
  }
  history.replaceState(null, "", url);
}
