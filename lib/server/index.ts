import { rm, writeFile } from "node:fs/promises";
import { isIPv6 } from "node:net";
import { join } from "node:path";
import type { Logger } from "pino";
import { openBackend } from "@/lib/blobs";
import { loadPool, onSaveHabits, onSaveLedger } from "@/lib/engine";
import { VERSION } from "@/lib/protocol";
import { Alerts } from "./alerts";
import { Api } from "./api/perform";
import { routeOf } from "./api/routes";
import { Accounts } from "./auth/accounts";
import type { CampusSettings } from "./auth/campus-settings";
import { prepareFirstAdmin } from "./auth/first-admin";
import { keepUpAccounts } from "./auth/upkeep";
import { Backups } from "./backup/schedule";
import type { Manual } from "./manual";
import { BatchWatch } from "./scheduling/batch-watch";
import { CommitLoop } from "./scheduling/commit-loop";
import { publishPortal } from "./facade";
import { FailureGroups } from "./failures/groups";
import { LiveStreams } from "./gateway/live-streams";
import { LivePages } from "./live/live-pages";
import { ImagePuller } from "./images/puller";
import { listen } from "./http/server";
import { type Address, secureUrlOf } from "./http/listener";
import { startLocalAgent } from "./machines/local-agent";
import { type LogLevel, openLog } from "./monitoring/log";
import { isLostDatabase, LOST_DATABASE } from "./storage/lost-database";
import { Mailer, type MailSettings } from "./monitoring/mailer";
import { NoticeBoard } from "./monitoring/notice-board";
import { MatlabRuns } from "./matlab/runs";
import { PilotManager } from "./machines/pilot-manager";
import { Plans } from "./scheduling/plans";
import { ResultChecker } from "./scheduling/result-checker";
import { ResumableUploads } from "./storage/resumable-uploads";
import { Sampler } from "./monitoring/sampler";
import { decryptPoolSecrets, encryptPoolSecrets } from "./secrets/pool-secrets";
import { encryptOldRecords, encryptOldTemplates } from "./secrets/upgrade";
import { decryptOrder } from "./secrets/user-secrets";
import type { Services } from "./services";
import { standBy } from "./scheduling/standby";
import { BuildWatcher } from "./software/build-watcher";
import { StepReader } from "./submissions/step-reader";
import { storageOf } from "./storage";
import { backupFolderOf, filesFolderOf, type Places } from "./storage/data-folder";
import { type Opened, openStorage } from "./storage/open";
import { StoredTexts } from "./submissions/stored-texts";
import { startHeartbeat, startTimers } from "./scheduling/timers";
import { refreshFeeds } from "./machines/timetable-feeds";

export interface PortalOptions extends Places, Address {
  logLevel: LogLevel;
  /** Given for a standby, and told of its address once it answers there. */
  onStandby?: (url: string) => void;
  localAgent: boolean;
  hotReload?: boolean;
  /** Whether other computers may sign in with a password over plain HTTP. */
  allowPlainPasswords?: boolean;
  leaseSeconds: number;
  /** The folder of the installers, if it is not the package's own. */
  installers?: string;
  mail: MailSettings | undefined;
  campus: CampusSettings;
}

export interface RunningPortal {
  url: string;
  /** Until the first admin has a password. */
  setupUrl: string | undefined;
  stop(): Promise<void>;
}

export async function startPortal(options: PortalOptions): Promise<RunningPortal> {
  const { dataFolder, host, onStandby } = options;
  const log = openLog(options.logLevel);
  const exit = (error: unknown): never => {
    const cause = isLostDatabase(error) ? ` ${LOST_DATABASE}` : "";
    log.fatal(error, `The portal must stop.${cause} Nothing that it has acknowledged is lost; start it again.`);
    process.exit(1);
  };
  const backend = await openBackend(filesFolderOf(options), options.bucket);
  const standby = onStandby && (await standBy(options, backend, log));
  if (standby) onStandby(urlOf(host, standby.port));
  const takeOver = (): Promise<Opened> => openStorage(options, backend, exit);
  const opened = await (standby ? standby.succeed(takeOver) : takeOver());
  const { services, livePages } = await assemble(options, opened, log);
  services.loop.on("failed", exit);
  await encryptOldRecords(services);
  const link = await prepareFirstAdmin(services);
  await standby?.close();
  const listening = await listen(services, livePages, { ...options, port: standby?.port ?? options.port });
  const stopHeartbeat = await startHeartbeat(services.store, exit);
  const stopTimers = startTimers(services);
  refreshFeeds(services).catch((error: unknown) => log.error(error));
  keepUpAccounts(services, Date.now()).catch((error: unknown) => log.error(error));
  services.purger.resume().catch((error: unknown) => log.error(error));
  const url = urlOf(host, listening.port);
  await writeFile(join(dataFolder, "portal.url"), `${url}\n`);
  const stopAgent = options.localAgent ? await startLocalAgent(services, url, options) : undefined;
  const shownUrl = options.tls ? secureUrlOf(options.tls, listening.port) : url;
  const { batches, machines } = services.loop.pool;
  log.info(
    { version: VERSION, url: shownUrl, batches: batches.size, machines: machines.size },
    "The portal has started.",
  );
  return {
    url: shownUrl,
    setupUrl: link && shownUrl + link.path,
    async stop() {
      log.info("The portal is stopping.");
      await stopAgent?.();
      stopTimers();
      services.pilotManager.stop();
      services.puller.stop();
      await listening.close();
      await services.backups.stop();
      await services.alerts.stop();
      await services.loop.run((pool) => [onSaveLedger(pool), onSaveHabits(pool)]);
      await services.sampler.flush();
      await rm(join(dataFolder, "portal.url"), { force: true });
      stopHeartbeat();
      await opened.close();
    },
  };
}

async function assemble(
  options: PortalOptions,
  { store, blobs, cipher }: Opened,
  log: Logger,
): Promise<{ services: Services; livePages: LivePages }> {
  const { dataFolder, packageFolder, databaseUrl, leaseSeconds, mail, campus, allowPlainPasswords, installers } =
    options;
  await encryptOldTemplates({ store, cipher, log });
  const pool = loadPool(
    decryptPoolSecrets(cipher, await store.load(Date.now())),
    {
      leaseMs: leaseSeconds * 1000,
      random: Math.random,
      onDefect: (error) => log.error(error, "A batch could not be worked out."),
      decryptOrder: (order, owner) => decryptOrder(cipher, order, owner),
    },
    Date.now(),
  );
  const loop = new CommitLoop(pool, (changes) => store.commit(encryptPoolSecrets(cipher, changes)));
  const accounts = new Accounts(store, campus, log);
  const parts = { store, blobs, cipher, loop, log, packageFolder, plans: new Plans(pool, store) };
  const matlab = new MatlabRuns(parts);
  const storage = storageOf({ ...parts, matlab });
  const databaseFolder = databaseUrl ? undefined : join(dataFolder, "database");
  const mailer = new Mailer(parts, mail);
  const backups = await Backups.open({ ...parts, ...storage, databaseFolder }, backupFolderOf(options), Date.now());
  const services = {
    ...parts,
    ...storage,
    dataFolder,
    installersFolder: installers ?? join(packageFolder, "dist", "installers"),
    databaseFolder,
    accounts,
    watch: new BatchWatch(loop),
    texts: new StoredTexts(blobs),
    streams: new LiveStreams(),
    mailer,
    noticeBoard: await NoticeBoard.open(store),
    backups,
    alerts: new Alerts({ ...parts, mailer, backups, dataFolder }, options.tls?.certificate),
    uploads: new ResumableUploads(join(dataFolder, "uploads"), { ...parts, ...storage }),
    sampler: new Sampler(loop, store),
    checker: new ResultChecker(parts),
    failures: new FailureGroups(parts),
    matlab,
    pilotManager: new PilotManager(parts),
    puller: new ImagePuller(join(dataFolder, "pulls"), { ...parts, ...storage }),
  };
  await services.sampler.resume(Date.now());
  await services.alerts.resume();
  new StepReader(services);
  new BuildWatcher(services);
  const api = new Api(services);
  const sessionSecret = cipher.sessionSecret(await store.poolId());
  let manual: Promise<Manual> | undefined;
  publishPortal({
    accounts,
    allowsPlainPasswords: allowPlainPasswords ?? false,
    sessionSecret,
    routeOf,
    call: (name, caller, request) => api.perform(name, caller, request),
    upload: (request, caller) => services.uploads.handle(request, caller.name),
    manual: () => (manual ??= import("./manual").then(({ Manual }) => new Manual(packageFolder))),
    logError: (error) => log.error(error),
  });
  return { services, livePages: new LivePages(services, api, sessionSecret) };
}

/** An address at which this machine reaches the portal. */
function urlOf(host: string, port: number): string {
  const reachable = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`;
}

export { bucketSettingsIn } from "@/lib/blobs";
export { campusSettingsIn } from "./auth/campus-settings";
export { type Check, checksOf } from "./monitoring/doctor";
export { scrubberFor } from "./monitoring/log";
