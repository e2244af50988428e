import picomatch from "picomatch/posix";
import { formatCount, invalid, LIMITS, quoted } from "@/lib/model";

/** No path could be like a longer pattern, and the library throws for one that is very long. */
export function matcherFor(pattern: string, options: Parameters<typeof picomatch>[1]): (path: string) => boolean {
  if (pattern.length > 2 * LIMITS.pathCharacters)
    throw invalid(
      `The pattern ${quoted(pattern)} is longer than ${formatCount(2 * LIMITS.pathCharacters)} characters.`,
    );
  return picomatch(pattern, options);
}
