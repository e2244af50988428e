export { BUILT_IN_APPLICATIONS } from "./application/built-in";
export { checkApplication, faultsInPassing } from "./application/check";
export { readField, takesFiles, valueOfField } from "./application/fields";
export { recipeOfRun } from "./application/run";
export { SPLIT_FILES, splitOf, USUAL_PARTS, workflowOfSplit } from "./application/split";
export { parseDag } from "./dag/parser";
export { readStep } from "./dag/read-step";
export { isDag } from "./dag/statements";
export { readWorkflow, type WorkflowDescription } from "./dag/survey";
export { WorkflowFolder } from "./dag/workflow-folder";
export { type Description, kindOfDescription, readDescription, readUnchecked, sourcesIn } from "./description";
export { dryRunOf } from "./dry-run";
export { type Folder, linesOf, readText, subFolder, textIn } from "./folder";
export {
  type BatchForm,
  BLANK_FORM,
  isImageFile,
  parametersIn,
  recipeOf,
  type Sweep,
  type Variation,
  variationOf,
} from "./form/batch-form";
export { type CommandBatch, type CommandJob, isTypedCommand, prepareCommands } from "./form/command-batch";
export { dagWithEdits, originWithEdits, templateWithEdits, templateWithSettings } from "./form/edits";
export { keepingOverrides, keysChanged, notingOverrides } from "./form/overrides";
export { checkFileCounts } from "./form/file-counts";
export { itemValuesOf, itemVariablesOf } from "./form/item-values";
export { mebibytesIn, needsIn, type NeedsTexts, sizeText, textsOfNeeds } from "./form/needs";
export { prepare, type Prepared, type Recipe, runnerFor, USUAL_NEEDS, withAliases } from "./form/recipe";
export { isAlias } from "./form/transfers";
export { countIn } from "./form/values";
export { placeholderFor } from "./form/words";
export { parseLazily } from "./lazy-reading";
export { type Calls, fileNumberAt, valueAt } from "./matlab/calls";
export { callsInList, describeCalls, describeMixedRevisions } from "./matlab/call-texts";
export { changesOfRun, settingChangesOfRun } from "./matlab/changes";
export { type CheckedRun, checkRun, namesAmongValues } from "./matlab/check";
export { type CallCells, cellsOf, describeWithoutColumn, outputColumnsOf, type WithoutColumn } from "./matlab/columns";
export { dependsOnItsPlace, pathsToCompile } from "./matlab/compiling";
export {
  type CallJobs,
  jobOfCollate,
  jobOfCompiler,
  jobsOfCalls,
  MATLAB_LICENCES,
  memoryFor,
  packFor,
  programNameFor,
} from "./matlab/jobs";
export { inputForIndex } from "./matlab/index-input";
export { canBePacked, commonFilesOf, DRIVER_FILES, layOut, MATLAB_FILES } from "./matlab/layout";
export { joinBytes, matHeader, matValue, startOfStructs } from "./matlab/mat-file";
export { firstVariableIn } from "./matlab/mat-reader";
export { type MatlabValue, valuesInNotation } from "./matlab/notation";
export { isNumberedAmong, numberedSetsIn, numbersIn, setsOf } from "./matlab/numbered-files";
export { absolutePathsIn, withOwnPaths } from "./matlab/own-paths";
export { type Place, placesIn } from "./matlab/places";
export { callsInPlan, planOfCalls, planOfCollate, planOfStandalone } from "./matlab/plan";
export {
  checkFileCount,
  describeExcess,
  describeLeftBehind,
  describeSize,
  IGNORE_FILE,
  IgnoreRules,
  isCallFolder,
  isEarlierTable,
  isHidden,
  type Omission,
  partsOfProject,
  type SizedFile,
  TABLE_FILES,
} from "./matlab/project";
export { callsIn, cellOf, columnNamer, type SavedCall } from "./matlab/results";
export { rewrite } from "./matlab/rewrite";
export { chooseTarget, nameOfSystem, offersAmong, releaseInReadme, withMatlabFirst } from "./matlab/runtimes";
export { folderOf, pathFolderOf } from "./matlab/search-path";
export { declaredInputsOf, hasFixedInputs } from "./matlab/source";
export { type CodeFile, entriesAmong, isMatlabCode, surveyCode } from "./matlab/survey";
export { memoryFolder } from "./memory-folder";
export { softwareIn } from "./form/software";
export { importsIn, languageOf, packageFor } from "./software/imports";
export { packagesIn, readSoftware, softwareFilesAmong } from "./software/read";
export { glob } from "./submit/glob";
export type { Additions, ParserContext } from "./submit/parser";
export { submitFileOf } from "./submit/writer";
export { readSwf } from "./swf/reader";
export { textOfTrace } from "./swf/trace-file";
export { swfHeader, swfLine } from "./swf/writer";
export { readTable } from "./table/table";
export { textOfTableFile } from "./table/table-file";
export { totalsAmong } from "./table/totals";
export { checkIsCurrent } from "./timetable/replacing";
export { readTimetable, type ReadTimetable } from "./timetable/timetable";
export { eventsInLog, type LogEntry, type LoggedEvent, logText } from "./user-log";
export { submitTimeIn } from "./submit/built-in-macros";
export { readSettings, SETTINGS_FILE, settingsTextOf } from "./submit/settings-text";
export { closureTimeIn } from "./timetable/closure-times";
