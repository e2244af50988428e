import { createHash } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { onTestFinished, vi } from "vitest";
import { scratchFolder, writeFiles } from "@/e2e/testing/folders";
import { UNSENSED } from "@/lib/model";
import { DiskGuard } from "../attempt/disk-guard";
import { Supervisor } from "../attempt/supervisor";
import { AwakeClock } from "../awake-clock";
import { Cache } from "../cache/cache";
import { removeTree } from "../platform/files";
import { JobFiles } from "../prepare/job-files";
import { createSteps } from "../prepare/steps";

const RESOURCES = { cpus: 1, memoryMiB: 128, diskKiB: 1_024, gpus: 0 };
const ORDER = {
  executable: { path: "model", transferred: false },
  arguments: [],
  environment: {},
  inherited: {},
  mergeStreams: false,
  inputs: [],
  uploadAll: false,
  limits: {},
  ad: { Owner: '"amara"', RequestCpus: "1" },
};

/** A program that does nothing until a test makes it write or exit. */
class FakeProgram {
  signals = [];
  isFrozen = false;
  memoryBytes = 0;

  constructor(workspace, setup, command) {
    Object.assign(this, { workspace, setup, command, limits: setup.limits });
    this.ended = new Promise((resolve) => (this.end = resolve));
  }

  write = (files) => (writeFiles(this.workspace.work, files), this);
  read = (path) => readFileSync(join(this.workspace.work, path), "utf8");
  exit = (code = 0) => this.end({ code });
  kill = () => this.end({ signal: 9 });
  signal = (name) => this.signals.push(name);
  freeze = (isFrozen) => (this.isFrozen = isFrozen);
  setLimits = (limits) => (this.limits = limits);
  usage = () => ({ memoryBytes: this.memoryBytes, cpuSeconds: 0 });
  wasOutOfMemory = () => false;
}

/** The agent's real supervisor, steps and cache, between a platform that starts no process and a portal that only listens. */
export class FakeMachine {
  /** All that the portal has been sent. */
  sent = [];
  /** What has been done to confinements, for tests to add their own steps' doings to. */
  trace = [];
  /** What every confinement answers. */
  mayHaveSideEffects = false;
  folder = scratchFolder();
  #programs = [];
  #stored = new Map();
  #launches = 0;

  /** `steps` makes the list to use out of the usual one. */
  constructor({ steps = (usual) => usual, platform: differences, gpus = [] } = {}) {
    const platform = {
      attemptsFolder: join(this.folder, "attempts"),
      isolation: "sandbox",
      network: { canWatchJobs: true },
      confine: this.#confine,
      ...differences,
    };
    mkdirSync(platform.attemptsFolder);
    const link = { send: (message) => void this.sent.push(message) };
    const transfers = {
      downloadMicromamba: () => Promise.reject(new Error("There is no portal")),
      download: (_id, hash, receiver) => receiver.save(Readable.from([this.#stored.get(hash)]), 0),
      upload: async (_id, hash, file) => void this.#stored.set(hash, readFileSync(file)),
      offerEvidence: async (id, evidence) => {
        const missing = evidence.files.filter(({ content, hash }) => content === undefined && !this.#stored.has(hash));
        if (missing.length === 0) link.send({ type: "evidence", id, ...evidence });
        return missing.map(({ hash }) => hash);
      },
      uploadEvidence: async (_id, hash, bytes) => void this.#stored.set(hash, bytes),
      report: async (report) => link.send(report),
    };
    const cache = new Cache(join(this.folder, "cache"), 1024 ** 3);
    const cards = gpus.map((gpu) => (gpu.name ? gpu : { name: gpu, properties: {} }));
    this.files = new JobFiles(cache, transfers);
    this.steps = steps(createSteps({ platform, link, gpus: cards, files: this.files }));
    this.supervisor = new Supervisor(
      {
        resources: { cpus: 4, memoryMiB: 4_096, diskKiB: 1e6, gpus: gpus.length },
        attributes: {},
        isolation: "sandbox",
        version: "",
      },
      { platform, link, transfers, clock: new AwakeClock(), steps: this.steps },
      { sensed: { senses: UNSENSED, at: 0 } },
      new DiskGuard(platform.attemptsFolder, () => cache.giveWay()),
    );
    this.setPolicy({ preset: "dedicated" });
    const ticks = setInterval(() => this.supervisor.tick(), 5);
    onTestFinished(async () => {
      clearInterval(ticks);
      await this.supervisor.close();
      // The supervisor may still be removing attempts' folders.
      await vi.waitFor(() => removeTree(this.folder), 60_000);
    });
  }

  #confine = async (workspace, setup) => {
    this.trace.push("confine");
    return {
      start: (command) => this.#programs[this.#programs.push(new FakeProgram(workspace, setup, command)) - 1],
      mayHaveSideEffects: () => this.mayHaveSideEffects,
      close: async () => void this.trace.push("close"),
    };
  };

  setPolicy(policy) {
    this.supervisor.adopt({
      name: "pc",
      enrolledBy: "admin",
      room: { name: "lab", policy, timeZone: "UTC", parallel: {} },
    });
  }

  /** Puts files in the portal, and gives them as an order lists them. */
  store(files) {
    return Object.entries(files).map(([path, text]) => {
      const hash = createHash("sha256").update(text).digest("hex");
      this.#stored.set(hash, Buffer.from(text));
      return { kind: "file", path, hash, sizeBytes: text.length, executable: false };
    });
  }

  /** Gives the attempt's id. */
  launch({ resources, ceiling, line, ...order } = {}) {
    const id = `1.${this.#launches++}.1`;
    this.tell({
      type: "launch",
      id,
      owner: "amara",
      resources: { ...RESOURCES, ...resources },
      ceiling,
      line,
      order: { ...ORDER, ...order },
    });
    return id;
  }

  tell(message) {
    this.supervisor.receive(message);
  }

  nextProgram() {
    return until(() => this.#programs.shift());
  }

  message(type, id) {
    return until(() => this.sent.find((each) => each.type === type && each.id === id));
  }

  /** Asks for it as the portal does, and gives each file's text by its path. */
  async evidenceOf(id, then = "ack") {
    this.tell({ type: "keep-evidence", id });
    this.tell({ type: then, id });
    const { files, notices } = await this.message("evidence", id);
    const textOf = ({ content, hash }) => String(this.#stored.get(hash) ?? Buffer.from(content, "base64"));
    return { files, notices, texts: Object.fromEntries(files.map((file) => [file.path, textOf(file)])) };
  }

  async endOf(id) {
    return (await this.message("ended", id)).end;
  }
}

export const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 2 });
