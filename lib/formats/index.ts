export { BUILT_IN_APPLICATIONS } from "./application/built-in";
export { checkApplication } from "./application/check";
export { readField, takesFiles, valueOfField } from "./application/fields";
export { recipeOfRun } from "./application/run";
export { SPLIT_FILES, splitOf, USUAL_PARTS, workflowOfSplit } from "./application/split";
export { parseDag } from "./dag/parser";
export { readStep } from "./dag/read-step";
export { isDag } from "./dag/statements";
export { readWorkflow, type WorkflowDescription } from "./dag/survey";
export { WorkflowFolder } from "./dag/workflow-folder";
export { type Description, kindOfDescription, readDescription } from "./description";
export { dryRunOf } from "./dry-run";
export { type Folder, readText, subFolder } from "./folder";
export {
  type BatchForm,
  BLANK_FORM,
  inNaturalOrder,
  parametersIn,
  recipeOf,
  type Sweep,
  type Variation,
  variationOf,
} from "./form/batch-form";
export { needsIn, type NeedsTexts, textsOfNeeds } from "./form/needs";
export { prepare, type Prepared, type Recipe, runnerFor, USUAL_NEEDS, withAliases } from "./form/recipe";
export { isAlias } from "./form/transfers";
export { placeholderFor } from "./form/words";
export { parseLazily } from "./lazy-reading";
export { memoryFolder } from "./memory-folder";
export type { Additions, Surroundings } from "./submit/parser";
export { submitFileOf } from "./submit/writer";
export { textOfTableFile } from "./table/table-file";
export { eventsInLog, type LogEntry, type LoggedEvent, logText } from "./user-log";
