import type { OperationName } from "@/lib/protocol";
import * as alerts from "./alerts";
import * as applications from "./applications";
import * as archive from "./archive";
import * as batchTerms from "./batch-terms";
import * as batches from "./batches";
import { listCauses } from "./causes";
import * as closures from "./closures";
import * as comparisons from "./comparisons";
import * as copies from "./copies";
import * as credentials from "./credentials";
import * as dataSets from "./data-sets";
import { getDependents } from "./dependents";
import * as drafts from "./drafts";
import * as energy from "./energy";
import * as evidence from "./evidence";
import * as examples from "./examples";
import * as explain from "./explain";
import * as figures from "./figures";
import * as finishTimes from "./finish-times";
import * as jobs from "./jobs";
import * as machineChanges from "./machine-changes";
import * as machines from "./machines";
import * as matlab from "./matlab";
import * as matlabResults from "./matlab-results";
import * as notice from "./notice";
import * as outputs from "./outputs";
import * as periodReport from "./period-report";
import * as pilots from "./pilots";
import * as poolFile from "./pool-file";
import * as replay from "./replay";
import * as reports from "./reports";
import * as rerun from "./rerun";
import * as revisions from "./revisions";
import * as rooms from "./rooms";
import * as runningFiles from "./running-files";
import * as shares from "./shares";
import * as sites from "./sites";
import * as software from "./software";
import * as steer from "./steer";
import * as storage from "./storage";
import { guardingStorage } from "./storage-guard";
import * as streams from "./streams";
import * as submit from "./submit";
import * as timetables from "./timetables";
import * as uploads from "./uploads";
import type { UseCase } from "./use-case";
import * as users from "./users";
import * as workflows from "./workflows";
import * as workload from "./workload";

/** One for each operation of the API. */
export const useCases: { [Name in OperationName]: UseCase<Name> } = guardingStorage({
  ...batches,
  ...evidence,
  ...batchTerms,
  ...examples,
  ...explain,
  ...rerun,
  ...revisions,
  ...shares,
  ...streams,
  ...workflows,
  ...jobs,
  ...machines,
  ...machineChanges,
  ...notice,
  ...outputs,
  ...steer,
  ...submit,
  ...uploads,
  ...users,
  ...applications,
  ...copies,
  ...credentials,
  ...dataSets,
  ...drafts,
  ...figures,
  listCauses,
  ...replay,
  ...reports,
  ...rooms,
  ...runningFiles,
  ...archive,
  ...matlab,
  ...matlabResults,
  ...closures,
  getDependents,
  ...comparisons,
  ...energy,
  ...finishTimes,
  ...timetables,
  ...workload,
  ...sites,
  ...software,
  ...pilots,
  ...poolFile,
  ...periodReport,
  ...storage,
  ...alerts,
});
