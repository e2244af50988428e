import type { Logger } from "pino";
import type { Blobs } from "@/lib/blobs";
import type { Store } from "@/lib/store";
import type { Accounts } from "./auth/accounts";
import type { BatchWatch } from "./batch-watch";
import type { CommitLoop } from "./commit-loop";
import type { Plans } from "./plans";

export interface Services {
  store: Store;
  blobs: Blobs;
  loop: CommitLoop;
  accounts: Accounts;
  plans: Plans;
  watch: BatchWatch;
  log: Logger;
  /** Where the package is installed. */
  packageFolder: string;
}
