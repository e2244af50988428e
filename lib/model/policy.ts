import type { Policy, PolicyPreset } from "./records";

export interface PolicyExpressions {
  /** Whether the machine takes a job, which is the TARGET. */
  start: string;
  /** Whether a running job must leave. */
  preempt: string;
}

const PRESETS: Record<PolicyPreset, PolicyExpressions> = {
  dedicated: { start: "true", preempt: "false" },
};

export function policyExpressions({ preset, start, preempt }: Policy): PolicyExpressions {
  return { start: start ?? PRESETS[preset].start, preempt: preempt ?? PRESETS[preset].preempt };
}
