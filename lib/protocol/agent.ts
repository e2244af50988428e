// The wire between an agent and the portal. Within a version, fields and types of message may be added, and each
// side ignores those that it does not know. So a field that a job must not run without needs a capability too.

import * as z from "zod";
import { isExpression } from "@/lib/classad";
import {
  type Adapter,
  type AgentFaults,
  ATTEMPT_PHASES,
  type AttemptEnd,
  type Chirp,
  CHIRP_VERBS,
  isDataSetName,
  ISOLATIONS,
  JOB_LIMITS,
  LIMITS,
  MOST_CACHED_NAMED,
  MPIS,
  OUTPUT_ROLES,
  type Pc,
  policyExpressions,
  type Senses,
  SHELVES,
  RECONNECT_ACTIONS,
  type UrlRequest,
  type WorkOrder,
} from "@/lib/model";
import { count, exit, fileEntry, hash, machineAttributes, machineName, product, resources, room, text } from "./common";
import { selftestOutcome } from "./selftest";
import { SHELL_MESSAGES_FROM_AGENT, SHELL_MESSAGES_TO_AGENT } from "./shell";
import { snapshotFacts, snapshotNote, snapshotOrder } from "./snapshots";

export const AGENT_PROTOCOL = 1;

/** How long an agent keeps the content of an `input` message, if it has room. */
export const INPUTS_AHEAD_KEEP_MS = 20_000;

export const AGENT_PATHS = {
  enrol: "/agent/v1/enrol",
  link: "/agent/v1/link",
  /** Public, and the same file for every system. */
  download: "/agent/v1/gleaner-agent.cjs",
  bundle: (blob: string): string => `/agent/v1/bundles/${blob}`,
  input: (id: string, blob: string): string => `/agent/v1/attempts/${id}/inputs/${blob}`,
  output: (id: string, blob: string): string => `/agent/v1/attempts/${id}/outputs/${blob}`,
  evidence: (id: string): string => `/agent/v1/attempts/${id}/evidence`,
  evidenceFile: (id: string, blob: string): string => `/agent/v1/attempts/${id}/evidence/${blob}`,
  micromamba: (id: string): string => `/agent/v1/attempts/${id}/micromamba`,
  urlRequests: (id: string): string => `/agent/v1/attempts/${id}/url-requests`,
};

/** WebSocket close codes. A pilot's agent is `retired` when it is no longer wanted. */
export const CLOSE_CODES = { leaving: 4000, superseded: 4001, revoked: 4002, refused: 4003, retired: 4004 } as const;

/** The portal pings this often. It takes three without an answer for a dead link, and an agent one that is missed. */
export const PING_MS = 10_000;

const pc = z.object({
  name: text(253),
  isNameGiven: z.boolean(),
  board: z.guid().optional(),
  disks: z.array(text(100)).max(16),
  macs: z.array(z.string().regex(/^[0-9a-f:]{17}$/)).max(64),
  run: text(64).optional(),
}) satisfies z.ZodType<Pc>;

/** An agent of the first release sends only a token, a name and a credential. */
export const enrolRequest = z.object({
  token: z.string().max(200).optional(),
  name: machineName,
  /** Whether a name that is taken should be made unique, and not refused. */
  takesAnyName: z.boolean().optional(),
  credential: z.string().min(32).max(200),
  /** The credential in the agent's folder. The folder may be a copy, so the portal says whether it is this PC's. */
  heldCredential: z.string().max(200).optional(),
  /** Whether the portal has turned that one away, since another agent is connected with it. */
  isHeldByAnother: z.boolean().optional(),
  /** Whether the agent knows that its folder was copied from that of another on the same computer. */
  isCopy: z.boolean().optional(),
  pc: pc.optional(),
});
export type EnrolRequest = z.infer<typeof enrolRequest>;

export const enrolReply = z.object({
  name: z.string(),
  room: z.string(),
  /** Whether the held credential stays the machine's, in place of the new one. */
  keepsCredential: z.boolean(),
  /** Whether the token would bring the machine back after a wipe. */
  isTokenKept: z.boolean(),
});
export type EnrolReply = z.infer<typeof enrolReply>;

const id = z.string().regex(/^[\w][\w.-]{0,63}$/);
const reason = text(2_000);
const seconds = z.number().min(0).max(1e10);

export const STREAMS = ["stdout", "stderr"] as const;
/** The most of a running job's output that one message carries. */
export const CHUNK_BYTES = 256 * 1024;

const growingLimit = z.enum(JOB_LIMITS).extract(["memory", "disk"]);

export const attemptEnd = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("exited"),
    exit,
    usage: z.object({ runSeconds: seconds, peakMemoryMiB: count.optional() }),
    diskBytes: count.optional(),
    products: z.array(product).max(LIMITS.filesPerJob + 2),
    missing: z.array(text(LIMITS.pathCharacters)).max(LIMITS.filesPerJob),
    excess: reason.optional(),
    errorLine: reason.optional(),
    notices: z.array(reason).max(20),
  }),
  z.object({ kind: z.enum(["unrunnable", "fault", "declined", "dropped"]), reason }),
  z.object({ kind: z.literal("evicted"), reason, runSeconds: seconds.optional() }),
  z.object({
    kind: z.literal("exceeded"),
    limit: z.enum(JOB_LIMITS),
    reason,
    runSeconds: seconds,
    usedBytes: count.optional(),
  }),
]) satisfies z.ZodType<AttemptEnd>;

const senses = z.object({
  consoleIdleSeconds: seconds,
  keyboardIdleSeconds: seconds,
  signedInUsers: count,
  remoteUsers: count,
  isLocked: z.boolean(),
  onBattery: z.boolean(),
  ownerLoad: z.number().min(0),
  jobLoad: z.number().min(0),
  fault: reason.nullable(),
  isPaused: z.boolean(),
}) satisfies z.ZodType<Senses>;

const adapter = z.object({
  mac: z.string().regex(/^([0-9a-f]{2}:){5}[0-9a-f]{2}$/),
  subnet: z.cidrv4(),
}) satisfies z.ZodType<Adapter>;
const faults = z.object({ power: reason.nullable(), update: reason.nullable() }) satisfies z.ZodType<AgentFaults>;

const shared = z
  .base64()
  .max(2 * LIMITS.sharedBytes)
  .optional();
export const chirp = z.object({
  verb: z.enum(CHIRP_VERBS),
  shelf: z.enum(SHELVES),
  name: text(LIMITS.pathCharacters).min(1),
  content: shared,
}) satisfies z.ZodType<Chirp>;

/** These list files, so they can be tens of megabytes long. */
export const attemptReport = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ended"), id, end: attemptEnd }),
  z.object({
    type: z.literal("checkpoint"),
    id,
    runSeconds: seconds,
    /** A snapshot may also name, without sending them, the files of the snapshots that the portal has of its job. */
    products: z.array(product.omit({ content: true })).max(LIMITS.filesPerJob + 2),
    snapshot: snapshotFacts.optional(),
  }),
]);
export type AttemptReport = z.infer<typeof attemptReport>;

/** A longer report would keep other attempts' messages waiting, so it is uploaded. */
export const LONG_MESSAGE_CHARACTERS = 1024 * 1024;

export const fromAgent = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("hello"),
    protocol: z.int().min(AGENT_PROTOCOL),
    version: text(64).min(1),
    capabilities: z.array(text(64)).max(100),
    /** The capabilities that the agent knows but that its machine does not allow, each with the reason. */
    unavailable: z
      .record(text(64), text(500))
      .refine((reasons) => Object.keys(reasons).length <= 100, "has over 100 entries")
      .optional(),
    resources,
    attributes: machineAttributes,
    isolation: z.enum(ISOLATIONS),
    senses: senses.optional(),
    adapter: adapter.optional(),
    pc: pc.optional(),
    faults: faults.optional(),
    /** The hash of the file that the agent runs from. */
    bundle: hash.optional(),
    /** Where other machines can reach it, the best first. */
    addresses: z
      .array(z.union([z.ipv4(), z.ipv6()]))
      .max(10)
      .optional(),
    /** Until its deadline, if it has one. */
    secondsLeft: seconds.optional(),
    attempts: z.array(z.object({ id, phase: z.enum(ATTEMPT_PHASES) })).max(100_000),
  }),
  z.object({ type: z.literal("progress"), id, phase: z.enum(ATTEMPT_PHASES).exclude(["ended"]) }),
  /** Asks for more of what the job has outgrown. `had` is the attempt's share as the agent knows it, in MiB or KiB. */
  z.object({ type: z.literal("outgrown"), id, limit: growingLimit, had: count, usedBytes: count }),
  /** Whether a running job may have changed something outside its folder. Until an agent says, the portal takes it that it may. */
  z.object({ type: z.literal("side-effects"), id, mayHaveAny: z.boolean() }),
  z.object({ type: z.literal("snapshot-note"), id, note: snapshotNote }),
  z.object({ type: z.literal("senses"), senses }),
  z.object({ type: z.literal("faults"), faults }),
  /** Sent after each hello, and after each self-test. */
  z.object({ type: z.literal("selftest"), outcome: selftestOutcome }),
  /** Sent after each hello, and whenever it has changed. */
  z.object({
    type: z.literal("cache"),
    entries: z.array(z.object({ key: hash, partBytes: count.optional() })).max(MOST_CACHED_NAMED),
    bytesPerSecond: z.number().min(1).optional(),
  }),
  /** The policy says sleep. Without a `sleep` in answer, the agent stays awake and asks again later. */
  z.object({ type: z.literal("drowsy") }),
  ...attemptReport.options,
  /** Stands for a long report, which has been uploaded as the attempt's outputs are. */
  z.object({ type: z.literal("uploaded"), id, hash }),
  /** A gang's node asks something of the store that its nodes share. Its requests are numbered, and sent one at a time. */
  chirp.extend({ type: z.literal("chirp"), id, request: count }),
  /** The answer to `read`. */
  z.object({ type: z.literal("chunk"), request: count, from: count, content: z.base64().max(2 * CHUNK_BYTES) }),
  ...SHELL_MESSAGES_FROM_AGENT,
]);
export type FromAgent = z.infer<typeof fromAgent>;

const script = z.object({
  path: z.string(),
  arguments: z.array(z.string()),
  environment: z.record(z.string(), z.string()),
});

const imageOrder = z.object({
  name: z.string(),
  images: z.array(
    z.object({
      rootHash: hash,
      arch: z.string(),
      format: z.enum(["layers", "sif"]),
      parts: z.array(
        z.object({
          hash,
          sizeBytes: count,
          offset: count.optional(),
          length: count.optional(),
          contentHash: hash.optional(),
        }),
      ),
      environment: z.array(z.string()),
      entryPoint: z.array(z.string()),
      command: z.array(z.string()),
    }),
  ),
  path: z.string().optional(),
  jobFolder: z.string().optional(),
  usesEntryPoint: z.boolean(),
  hasNetwork: z.boolean(),
});

/** The most files that one call to `AGENT_PATHS.urlRequests` may ask about. */
export const URL_REQUESTS_AT_ONCE = 100;

/** Names files of an attempt: inputs by their paths in its folder, or outputs. */
export const urlQuestion = z.object({
  files: z
    .array(z.object({ role: z.enum(["input", ...OUTPUT_ROLES]), path: text(LIMITS.pathCharacters) }))
    .max(URL_REQUESTS_AT_ONCE),
});
export type UrlQuestion = z.infer<typeof urlQuestion>;

/** For each file, how to fetch it or where to send it. It is null for an output that goes to the portal. */
export const urlAnswer = z.object({
  requests: z.array(
    z
      .object({
        shown: z.string(),
        url: z.string(),
        authorization: z.string().optional(),
        isFederation: z.boolean(),
        allowedHosts: z.array(z.string()),
        advice: z.string(),
      })
      .nullable() satisfies z.ZodType<UrlRequest | null>,
  ),
});

export const workOrder = z.object({
  needs: z.array(z.string()).optional(),
  executable: z.object({ path: z.string(), transferred: z.boolean() }),
  arguments: z.array(z.string()),
  environment: z.record(z.string(), z.string()),
  inherited: z.record(z.string(), z.string()),
  stdin: z.string().optional(),
  mergeStreams: z.boolean(),
  // Paths are checked when the attempt is staged, so that a bad one fails its job and not the link.
  inputs: z.array(fileEntry(z.string())),
  urls: z
    .object({
      inputs: z.array(z.object({ url: z.string(), path: z.string(), executable: z.boolean() })),
      allowedHosts: z.array(z.string()),
    })
    .optional(),
  image: imageOrder.optional(),
  outputs: z.array(z.string()).optional(),
  uploadAll: z.boolean(),
  limits: z.object({ jobSeconds: z.number().optional(), executeSeconds: z.number().optional() }),
  checkpoints: z
    .object({
      exitCode: z.number().optional(),
      onEviction: z.boolean(),
      files: z.array(z.string()).optional(),
      signal: z.string(),
      graceSeconds: z.number(),
      restore: z.array(product),
    })
    .optional(),
  snapshots: snapshotOrder.optional(),
  gang: z
    .object({
      node: count,
      hosts: z.array(z.object({ name: z.string(), address: z.string(), cores: count, ranks: count.nullable() })),
      tunnel: z.object({ firstIdentifier: count, endpoints: z.array(z.union([z.ipv4(), z.ipv6()])) }).optional(),
      mpi: z.object({ kind: z.enum(MPIS), coresPerRank: count }).optional(),
    })
    .optional(),
  dataSets: z
    .array(
      z.object({
        id: count,
        owner: z.string(),
        name: z.string(),
        version: count,
        hash,
        listBytes: count,
        sizeBytes: count,
        folder: z.string().refine(isDataSetName),
      }),
    )
    .optional(),
  withoutNetwork: z.boolean().optional(),
  scripts: z.object({ pre: script, post: script }).partial().optional(),
  software: z.object({ archive: z.object({ hash, sizeBytes: count }), unpackedBytes: count }).optional(),
  build: z
    .object({
      spec: z.object({
        channels: z.array(z.string()),
        conda: z.array(z.string()),
        pip: z.array(z.string()),
        renvLock: z.string().optional(),
        variables: z.record(z.string(), z.string()),
      }),
      sources: z.object({ condaMirror: z.string(), pipIndex: z.string(), cranMirror: z.string(), proxy: z.string() }),
    })
    .optional(),
  inPlace: z
    .object({
      isRequired: z.boolean(),
      folder: z.string(),
      executable: z.string(),
      stdin: z.string().optional(),
      stdout: z.string().optional(),
      stderr: z.string().optional(),
      samples: z.array(z.object({ path: z.string(), hash })),
      account: z.string().optional(),
      mounts: z.array(z.string()).optional(),
    })
    .optional(),
  deliversOnExitCode: z.number().optional(),
  // A newer portal may write what this agent cannot read. The job runs without that attribute.
  ad: z
    .record(z.string(), z.string())
    .overwrite((ad) => Object.fromEntries(Object.entries(ad).filter(([, source]) => isExpression(source)))),
}) satisfies z.ZodType<WorkOrder>;

const soundRoom = room.refine(
  ({ policy, members }) => Object.values(policyExpressions(policy, members)).every(isExpression),
  "has a policy that cannot be read",
);

export const toAgent = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("welcome"),
    name: z.string(),
    room: soundRoom,
    enrolledBy: z.string(),
    verdicts: z.array(z.object({ id, verdict: z.enum(RECONNECT_ACTIONS) })),
  }),
  z.object({ type: z.literal("room"), room: soundRoom }),
  z.object({
    type: z.literal("launch"),
    id,
    owner: z.string(),
    resources,
    /** The most that `outgrown` could bring. Without it, the portal does not answer that message. */
    ceiling: resources.pick({ memoryMiB: true, diskKiB: true }).optional(),
    /** Launches with the same line share one allocation. Each starts once the one before has been reported as ended. */
    line: id.optional(),
    order: workOrder,
  }),
  /** A small input of a launch in a line. An agent that does not have it when that job starts fetches it in the usual way. */
  z.object({ type: z.literal("input"), hash, content: z.base64().max(2 * LIMITS.smallFileBytes) }),
  /** If the attempt is still waiting in line, decline it. */
  z.object({ type: z.literal("recall"), id }),
  /** The answer to `outgrown`. If the attempt `has` no more than it `had`, the job must be stopped. */
  z.object({ type: z.literal("allocated"), id, limit: growingLimit, had: count, has: count }),
  z.object({ type: z.literal("kill"), id }),
  /** All the nodes of the gang are ready. */
  z.object({ type: z.literal("start"), id }),
  /** The gang is over. End the program, and send what it has written. */
  z.object({ type: z.literal("stop"), id }),
  /** The answer to `chirp`, with no content if there is no such entry. */
  z.object({ type: z.literal("chirped"), id, request: count, content: shared, error: z.string().optional() }),
  /** Evict the job, and let it save its state first. */
  z.object({ type: z.literal("vacate"), id, reason: z.string() }),
  /** Take a snapshot now, and let the job go on. */
  z.object({ type: z.literal("take-snapshot"), id }),
  /** Asks for a running job's output from an offset, which counts from the end if it is negative. */
  z.object({ type: z.literal("read"), id, request: count, stream: z.enum(STREAMS), from: z.int() }),
  /** Once the `ack` or `kill` that follows has come, send what the attempt has printed and written. */
  z.object({ type: z.literal("keep-evidence"), id }),
  /** The result is committed, or will never be wanted. */
  z.object({ type: z.literal("ack"), id }),
  /** The result or the checkpoint names files that this portal has not been sent. */
  z.object({ type: z.literal("resend"), id }),
  /** The portal now counts the machine as asleep, until its next hello. */
  z.object({ type: z.literal("sleep"), alarmSeconds: count.optional() }),
  /** Send a magic packet to a neighbour. */
  z.object({ type: z.literal("wake"), adapter }),
  z.object({ type: z.literal("update"), hash, requestedAt: count }),
  ...SHELL_MESSAGES_TO_AGENT,
]);
export type ToAgent = z.infer<typeof toAgent>;
export type Launch = Extract<ToAgent, { type: "launch" }>;

const anyMessage = z.object({ type: z.string() });

/** Gives `undefined` for a type of message from a later version, and throws for a faulty one. */
export function readMessage<Schema extends typeof fromAgent | typeof toAgent>(
  schema: Schema,
  json: string,
): z.output<Schema> | undefined {
  const message: unknown = JSON.parse(json);
  const { type } = anyMessage.parse(message);
  return schema.options.some((option) => option.shape.type.values.has(type as never))
    ? (schema.parse(message) as z.output<Schema>)
    : undefined;
}

const aboutAttempt = z.object({ type: z.string(), id });

/** The type and the attempt of a message that `readMessage` has refused, if it has those. */
export function subjectOf(json: string): z.infer<typeof aboutAttempt> | undefined {
  try {
    return aboutAttempt.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

/** How `gleaner-agent run` ends, for whatever keeps it running. Starting it again cannot help with `notAdmitted`. */
export const AGENT_EXIT_CODES = { folderInUse: 75, notAdmitted: 77 } as const;
