export { unknownAttributes } from "./conditions";
export { type Budget, Matchmaker, type Placement, USUAL_BUDGET } from "./matchmaker";
export { Offer } from "./offer";
export type { Entry, Lane } from "./queue";
export { limitsOf, needsFrom, outlineOf, rankFrom } from "./shape";
export type { LimitUse } from "./shares";
export { type Survey, survey } from "./survey";
export { worthWaking } from "./wake-ups";
