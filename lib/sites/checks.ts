import { messageOf } from "@/lib/model";
import type { SiteCheck } from "./scheduler";
import { endOf } from "./words";

/** Tries each in turn. If the first fails the site is out of reach, and the rest would only say so again. */
export async function runChecks(trials: [what: string, attempt: () => Promise<string>][]): Promise<SiteCheck[]> {
  const checks: SiteCheck[] = [];
  for (const [what, attempt] of trials) {
    if (checks[0]?.isPassed === false) break;
    checks.push(
      await attempt().then(
        (detail) => ({ what, isPassed: true, detail: endOf(detail, 500) }),
        (error: unknown) => ({ what, isPassed: false, detail: messageOf(error) }),
      ),
    );
  }
  return checks;
}
