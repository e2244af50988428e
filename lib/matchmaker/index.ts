export { type Budget, Matchmaker, type Placement, USUAL_BUDGET } from "./matchmaker";
export { Offer } from "./offer";
export type { Entry } from "./queue";
export { needsFrom, outlineOf, rankFrom } from "./shape";
