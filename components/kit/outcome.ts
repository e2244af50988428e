import { useEffect, useState } from "react";
import { isRefusal, messageOf } from "@/lib/model";

export type Outcome<Value> = { value: Value; obstacle?: undefined } | { value?: undefined; obstacle: string };

/** For a form that is worked out at every keystroke, and is mostly unfinished. */
export function outcomeOf<Value>(work: () => Value): Outcome<Value> {
  try {
    return { value: work() };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return { obstacle: error.message };
  }
}

/** The outcome of the latest work that has ended. It is done again when the function or `revision` changes. */
export function useWorked<Value>(work: () => Promise<Value>, revision?: unknown): Outcome<Value> | undefined {
  const [outcome, setOutcome] = useState<Outcome<Value>>();
  useEffect(() => {
    let isLatest = true;
    work().then(
      (value) => isLatest && setOutcome({ value }),
      (error: unknown) => isLatest && setOutcome({ obstacle: messageOf(error) }),
    );
    return () => void (isLatest = false);
  }, [work, revision]);
  return outcome;
}
