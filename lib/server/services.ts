import { join } from "node:path";
import type { Logger } from "pino";
import type { Blobs } from "@/lib/blobs";
import type { Store } from "@/lib/store";
import type { Alerts } from "./alerts";
import type { Accounts } from "./auth/accounts";
import type { Backups } from "./backup/schedule";
import type { BatchWatch } from "./scheduling/batch-watch";
import type { CommitLoop } from "./scheduling/commit-loop";
import type { FailureGroups } from "./failures/groups";
import type { Deliveries } from "./gateway/deliveries";
import type { EvidenceInbox } from "./gateway/evidence-inbox";
import type { ImagePuller } from "./images/puller";
import { LiveStreams } from "./gateway/live-streams";
import { Mailer } from "./monitoring/mailer";
import type { NoticeBoard } from "./monitoring/notice-board";
import { MatlabRuns } from "./matlab/runs";
import type { PilotManager } from "./machines/pilot-manager";
import type { Plans } from "./scheduling/plans";
import { ResultChecker } from "./scheduling/result-checker";
import { ResumableUploads } from "./storage/resumable-uploads";
import { Sampler } from "./monitoring/sampler";
import type { Cipher } from "./secrets/cipher";
import type { Collector } from "./storage/collector";
import type { Purger } from "./storage/purger";
import type { Quotas } from "./storage/quotas";
import type { PendingWork } from "./storage/pending-work";
import { StoredTexts } from "./submissions/stored-texts";

export interface Services {
  store: Store;
  blobs: Blobs;
  cipher: Cipher;
  loop: CommitLoop;
  accounts: Accounts;
  plans: Plans;
  watch: BatchWatch;
  texts: StoredTexts;
  streams: LiveStreams;
  mailer: Mailer;
  noticeBoard: NoticeBoard;
  alerts: Alerts;
  backups: Backups;
  uploads: ResumableUploads;
  sampler: Sampler;
  checker: ResultChecker;
  failures: FailureGroups;
  matlab: MatlabRuns;
  pilotManager: PilotManager;
  puller: ImagePuller;
  pendingWork: PendingWork;
  deliveries: Deliveries;
  evidence: EvidenceInbox;
  collector: Collector;
  purger: Purger;
  quotas: Quotas;
  dataFolder: string;
  /** Undefined if the database is a server's. */
  databaseFolder: string | undefined;
  log: Logger;
  /** Where the package is installed. */
  packageFolder: string;
  /** Where `npm run package` has put its files. */
  installersFolder: string;
}

export const agentBundleOf = ({ packageFolder }: Services): string => join(packageFolder, "dist", "gleaner-agent.cjs");
