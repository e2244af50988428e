import { useRef } from "react";

export const randomWords = (count: number): number[] => [...crypto.getRandomValues(new Uint32Array(count))];

/** Gives the same key for the same draft, so that sending it again after a lost reply queues nothing twice. */
export function useSubmissionKey(): (draft: unknown) => string {
  const last = useRef({ draft: "", key: "" });
  return (draft) => {
    const text = JSON.stringify(draft);
    if (last.current.draft !== text) last.current = { draft: text, key: randomWords(4).join("-") };
    return last.current.key;
  };
}
