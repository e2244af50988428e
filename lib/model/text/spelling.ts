import { distance } from "fastest-levenshtein";

/** What a typing slip most likely stands for. A name that is known has none. */
export function nearestSpelling(typed: string, known: Iterable<string>): string | undefined {
  const word = typed.slice(0, 100).toLowerCase();
  const [nearest] = Array.from(known, (name) => ({ name, gap: distance(word, name.toLowerCase()) })).sort(
    (one, other) => one.gap - other.gap,
  );
  return nearest && nearest.gap > 0 && nearest.gap <= Math.min(3, word.length / 3) ? nearest.name : undefined;
}

/** A question to put after a refusal, with its leading space, or nothing. It also finds a name that differs only in case. */
export function didYouMean(typed: string, known: string[]): string {
  const meant = known.find((name) => name.toLowerCase() === typed.toLowerCase()) ?? nearestSpelling(typed, known);
  return meant ? ` Did you mean ${meant}?` : "";
}
