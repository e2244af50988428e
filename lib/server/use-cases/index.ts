import type { OperationName } from "@/lib/protocol";
import * as batches from "./batches";
import * as examples from "./examples";
import * as explain from "./explain";
import * as jobs from "./jobs";
import * as machines from "./machines";
import * as outputs from "./outputs";
import * as rerun from "./rerun";
import * as shares from "./shares";
import * as steer from "./steer";
import * as streams from "./streams";
import * as submit from "./submit";
import * as uploads from "./uploads";
import type { UseCase } from "./use-case";
import * as users from "./users";
import * as workflows from "./workflows";

/** One for each operation of the API. */
export const useCases: { [Name in OperationName]: UseCase<Name> } = {
  ...batches,
  ...examples,
  ...explain,
  ...rerun,
  ...shares,
  ...streams,
  ...workflows,
  ...jobs,
  ...machines,
  ...outputs,
  ...steer,
  ...submit,
  ...uploads,
  ...users,
};
