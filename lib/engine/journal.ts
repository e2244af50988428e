import type {
  Adapter,
  AgentUpdate,
  Ceiling,
  Changes,
  GrowingLimit,
  Resources,
  RoomTerms,
  ReconnectAction,
  WorkOrder,
} from "@/lib/model";
import type { Connection } from "./state";

export type Order =
  | {
      type: "welcome";
      name: string;
      room: RoomTerms;
      enrolledBy: string;
      verdicts: { id: string; verdict: ReconnectAction }[];
    }
  | { type: "room"; room: RoomTerms }
  | {
      type: "launch";
      id: string;
      owner: string;
      resources: Resources;
      ceiling?: Ceiling;
      line?: string;
      order: WorkOrder;
    }
  | { type: "allocated"; id: string; limit: GrowingLimit; had: number; has: number }
  | { type: "kill" | "recall" | "start" | "stop" | "take-snapshot"; id: string }
  | { type: "chirped"; id: string; request: number; content?: string; error?: string }
  | { type: "vacate"; id: string; reason: string }
  | { type: "ack" | "keep-evidence"; id: string }
  | { type: "sleep"; alarmSeconds?: number }
  | { type: "wake"; adapter: Adapter }
  | ({ type: "update" } & AgentUpdate)
  | { type: "dismiss"; cause: "superseded" | "revoked" | "retired" };

/** Something to tell an agent, but only once the changes that led to it are committed. */
export interface Effect {
  connection: Connection;
  order: Order;
}

type Rows = { [Table in keyof Changes]: Set<Changes[Table][number]> };

const noRows = (): Rows => ({
  rooms: new Set(),
  enrolments: new Set(),
  machines: new Set(),
  batches: new Set(),
  contents: new Set(),
  jobs: new Set(),
  attempts: new Set(),
  assignments: new Set(),
  outputs: new Set(),
  supplements: new Set(),
  discards: new Set(),
  events: new Set(),
  workflows: new Set(),
  nodes: new Set(),
  rules: new Set(),
  shares: new Set(),
  mails: new Set(),
  audits: new Set(),
  habits: new Set(),
  ledger: new Set(),
  sites: new Set(),
  pilots: new Set(),
  pilotScripts: new Set(),
  software: new Set(),
  departures: new Set(),
});

const copies = <Row>(rows: Set<Row>): Row[] => Array.from(rows, (row) => ({ ...row }));

/** What has happened since the last commit began. A row that changed ten times is written once. */
export class Journal {
  rows = noRows();
  effects: Effect[] = [];

  /** Hands over copies, because the pool goes on changing while they are being written. */
  drain(): { changes: Changes; effects: Effect[] } {
    const { rows, effects } = this;
    this.rows = noRows();
    this.effects = [];
    const changes = {
      rooms: copies(rows.rooms),
      enrolments: copies(rows.enrolments),
      machines: copies(rows.machines),
      batches: copies(rows.batches).map((batch) => ({ ...batch, counts: { ...batch.counts } })),
      contents: [...rows.contents],
      jobs: copies(rows.jobs),
      attempts: copies(rows.attempts),
      assignments: copies(rows.assignments),
      outputs: [...rows.outputs],
      supplements: [...rows.supplements],
      discards: [...rows.discards],
      events: [...rows.events],
      workflows: [...rows.workflows],
      nodes: copies(rows.nodes),
      rules: [...rows.rules].slice(-1),
      shares: copies(rows.shares),
      mails: [...rows.mails],
      audits: [...rows.audits],
      habits: [...rows.habits],
      ledger: [...rows.ledger],
      sites: copies(rows.sites),
      pilots: copies(rows.pilots),
      pilotScripts: [...new Map(Array.from(rows.pilotScripts, (row) => [row.pilotId, row])).values()],
      software: copies(rows.software),
      departures: [...rows.departures],
    };
    return { changes, effects };
  }
}

export const isEmpty = (changes: Changes): boolean =>
  Object.values(changes).every((rows: unknown[]) => rows.length === 0);
