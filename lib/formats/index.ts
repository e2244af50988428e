export { type Description, readDescription } from "./description";
export { dryRunOf } from "./dry-run";
export type { Folder } from "./folder";
export { memoryFolder } from "./memory-folder";
export type { Surroundings } from "./submit/parser";
export { type BatchForm, templateOfForm } from "./form";
