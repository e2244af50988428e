export { onAttemptEnded } from "./commands/attempt-ended";
export { onCancel } from "./commands/cancel";
export { chooseMachines, type ChosenMachines, onChangeMachines } from "./commands/change-machines";
export { consequencesOf } from "./explain/machines-change";
export { onCheckpoint } from "./commands/checkpoint";
export { onChirp } from "./commands/chirp";
export { onCreateEnrolment } from "./commands/create-enrolment";
export { onDisconnect } from "./commands/disconnect";
export { onSideEffects } from "./commands/side-effects";
export { onSleepRequest } from "./commands/sleep-request";
export { onEdit } from "./commands/edit";
export { type Enrol, onEnrol } from "./commands/enrol";
export { isCopiedCredential, machinesClaimedBy } from "./enrolment/recognise";
export { isUsable as isUsableEnrolment, returnsByToken } from "./enrolment/tokens";
export { onForgetBatches } from "./commands/forget-batches";
export { type Hello, onHello } from "./commands/hello";
export { onImagesPulled, onPullFailed } from "./commands/images-pulled";
export { onHold } from "./commands/hold";
export { onMatch } from "./commands/match";
export { onOutgrown } from "./commands/outgrown";
export { onProgress } from "./commands/progress";
export { onRelease } from "./commands/release";
export { onRerun } from "./commands/rerun";
export { checkRevision, onRevise, type Revised, type Revising } from "./commands/revise";
export { checkWorkflowRevision, folderWith, onReviseWorkflow, type RevisingWorkflow } from "./commands/revise-workflow";
export { onRevoke } from "./commands/revoke";
export { onFaults, onSelftest, onSense } from "./commands/sense";
export { onSetMachine } from "./commands/set-machine";
export { onSetRoom, type RoomChange } from "./commands/set-room";
export { onSetRules, onSetShare } from "./commands/set-rules";
export { onSnapshotNote } from "./commands/snapshot-note";
export { earlierBatchOf, onStepRead, type StepRead } from "./commands/step-read";
export { checkOfItself, newBatchRecord, onSubmit, queueEntries, type Submission } from "./commands/submit";
export { onSubmitWorkflow, type WorkflowSubmission } from "./commands/submit-workflow";
export { onTick, RECONSIDER_MS } from "./commands/tick";
export { onUpdateRoom } from "./commands/update-room";
export { onWake } from "./commands/wake";
export { adviseOn } from "./explain/advice";
export { explainFailure, explainWorkflow } from "./explain/batch";
export { explainJob, type Explanation } from "./explain/job";
export { checkInvariants } from "./invariants";
export { type Effect, isEmpty, type Order } from "./journal";
export { loadPool, restoreBatch, restoreWorkflow } from "./load";
export { conditionOf, machineNamed, roomNamed, takesWork, termsOf } from "./machines";
export { Pool, type PoolSettings, submissionKeyOf } from "./pool";
export { inputHashesOf, type MachineReport, reportMachines, stepFactsOf } from "./queries";
export type { Attempt, Batch, Connection, Machine, Sender, Site, Workflow, WorkflowNode } from "./state";

export { onEndEnrolments, onWithdrawEnrolment } from "./commands/end-enrolments";
export { obstacleToRemovingRoom, onRemoveRoom } from "./commands/remove-room";
export { explainMachine, tryPolicy } from "./explain/machine";
export { findConcerns } from "./overview/attention";
export { summariseRooms, statusOf, countPool, totalsOf } from "./overview/status";
export { memberMachines } from "./queries";
export { noteSafeguard } from "./safeguards/watch";
export type { Selection } from "./steer";
export type { NodesRead } from "./workflows/specs";
export { frontierOf } from "./workflows/frontier";
export { awaitsReading } from "./workflows/steps";
export { checkedClosures, onCloseRoom, onSetClosures } from "./commands/set-closures";
export * from "./dependents/dependents";
export { onSetTimetable } from "./commands/set-timetable";
export { type FinishTime, finishTimeIfSubmitted, finishTimeOf, TOO_FAR_OFF } from "./placement/finish-time";
export { wattsPerCore } from "./placement/room-slots";
export { onSaveHabits, onSaveLedger } from "./placement/watch";
export { weekAhead } from "./placement/week-ahead";
export { changedTerms } from "./commands/set-room";
export { onPilotGone } from "./commands/pilot-gone";
export { onPilotRefused, onPilotSubmitted, onPilotSubmitting } from "./commands/pilot-submission";
export { obstacleToRemovingSite, onRemoveSite } from "./commands/remove-site";
export { obstacleToChangingSite, onSetSite, onSiteProven } from "./commands/set-site";
export { onSiteListing, onSiteOutage } from "./commands/site-listing";
export { hypotheticalOffers } from "./sites/hypothetical-machines";
export { FAILURES_BEFORE_FLAG } from "./power/wake-up";
export { siteNamed } from "./sites/pilots";
export { countPilots, troublesOfSite } from "./sites/report";
export { onCancelPilot } from "./commands/cancel-pilot";
export { settle } from "./settle";
export { answered } from "./faults/contain";
export { onCacheReport } from "./commands/cache-report";
export { settingsOfAttempt, tellingJob } from "./queueing";
export {
  onAddSoftware,
  onBuildEnded,
  onBuildSoftware,
  onNameSoftware,
  onRemoveSoftware,
  onUnnameSoftware,
} from "./commands/software";
export {
  currentRevisionOf,
  latestRevisionOf,
  revisionAt,
  revisionNumbered,
  revisionOf,
  revisionsInUse,
} from "./revisions/lookup";
export { softwareHashesOf } from "./software/orders";
export { hasWorkBehind } from "./lines/send-ahead";
