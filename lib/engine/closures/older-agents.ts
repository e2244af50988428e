import { policyExpressions, type RoomTerms } from "@/lib/model";
import type { Machine } from "../state";

/** So that the portal, which can give the reason, is the first to ask a job to leave. */
const DELAY_SECONDS = 30;
/** The longest that an agent accepts. */
const LONGEST_EXPRESSION = 10_000;

/**
 * An agent of the first release, which offers no capabilities, ignores closures. Its PREEMPT is given the next one, so that
 * it keeps to that while the portal is out of reach.
 */
export function termsForAgent(terms: RoomTerms, { record }: Machine): RoomTerms {
  const [next] = terms.closures ?? [];
  if (!next || record.capabilities.offered.length > 0) return terms;
  const isClosed = `time() >= ${Math.floor(next.from / 1000) + DELAY_SECONDS} && time() < ${Math.floor(next.to / 1000)}`;
  const preempt = `${isClosed} || (${policyExpressions(terms.policy).preempt}\n)`;
  return preempt.length > LONGEST_EXPRESSION ? terms : { ...terms, policy: { ...terms.policy, preempt } };
}
