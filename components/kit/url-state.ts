import { useSearchParams } from "next/navigation";
import { type ComponentProps, useEffect, useRef } from "react";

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

/** `useSearchParams` follows `setUrlState` a moment later, so it can be a keystroke behind. */
const inAddressNow = (name: string): string => new URLSearchParams(location.search).get(name) ?? "";

/**
 * For an input that mirrors a value of the address, or `usual` if the address has none. It keeps its own text while
 * somebody types, so that the caret stays where it is, and follows when a link or the Back button changes the address.
 */
export function useUrlField(
  name: string,
  usual = "",
): Pick<ComponentProps<"input">, "ref" | "defaultValue" | "onBlur"> {
  const ref = useRef<HTMLInputElement>(null);
  const address = useSearchParams();
  useEffect(() => {
    const input = ref.current;
    const isBeingTyped = input === document.activeElement && input?.value.trim() === inAddressNow(name);
    if (input && !isBeingTyped) input.value = inAddressNow(name) || usual;
  }, [address, name, usual]);
  return {
    ref,
    defaultValue: address.get(name) || usual,
    onBlur({ target }) {
      if (target.value === "") target.value = usual;
    },
  };
}
