export { conditionsOf, unknownAttributes } from "./conditions";
export type { GangPlacement } from "./gangs/gangs";
export { type Host, type TimeLimits, timeLimitsOf, type HostedAttempt } from "./gangs/host";
export { coresIn, fieldsFor, fieldsOver, layOut, type NodeFit } from "./gangs/layout";
export type { Reservation } from "./gangs/reservation";
export { type Budget, Matchmaker, type Place, type Placement, USUAL_BUDGET } from "./matchmaker";
export { Offer } from "./offer";
export { Allowance, fill, MOST_HYPOTHETICAL_STEPS, type HypotheticalMachine } from "./hypothetical-placement";
export { AFTER_OUTLASTING, leastTimeLeftMs, mayRunAt, type PilotLimits, workersFor } from "./pilot-limits";
export { compareSubqueues, type Entry, type Subqueue } from "./queue";
export { limitsOf, needsFrom, alsoNeeding, type Outline, outlineOf, rankFrom, Shape } from "./shape";
export type { LimitUse } from "./shares";
export { survey } from "./survey";
export { worthWaking } from "./wake-ups";
export { calendarOf, type RoomPlan } from "./placement/calendar";
export { type FinishRange, forecastFinish, type Situation } from "./placement/forecast";
export { endOfSlot, Outlook, type Visits, visitsIn } from "./placement/outlook";
export {
  type RoomSlots,
  HARMLESS,
  PRICE_OF_DELAY,
  type Opening,
  type StartEstimate,
  StartEstimates,
} from "./placement/start-estimates";
export { drawNormal, estimateRunTime, type RunTime, withRun } from "./placement/run-time";
export type { CostFunction, CostFunctions } from "./cost-function";
