import type { OperationName } from "@/lib/protocol";
import * as batches from "./batches";
import * as examples from "./examples";
import * as jobs from "./jobs";
import * as machines from "./machines";
import * as outputs from "./outputs";
import * as steer from "./steer";
import * as submit from "./submit";
import * as uploads from "./uploads";
import type { UseCase } from "./use-case";
import * as users from "./users";

/** One for each operation of the API. */
export const useCases: { [Name in OperationName]: UseCase<Name> } = {
  ...batches,
  ...examples,
  ...jobs,
  ...machines,
  ...outputs,
  ...steer,
  ...submit,
  ...uploads,
  ...users,
};
