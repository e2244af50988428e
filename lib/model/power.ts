export const SLEEP_DEPTHS = ["suspend", "hibernate"] as const;
export type SleepDepth = (typeof SLEEP_DEPTHS)[number];
