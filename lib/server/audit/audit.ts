import type { Pool } from "@/lib/engine";
import type { Instant } from "@/lib/model";
import { type Operation, type OperationName, operations, type User } from "@/lib/protocol";

const LONGEST_LIST = 20;

/** The audit log's entry for one request: any change that needs an admin, or that an admin makes to another's work. */
export class Audit {
  private isOwed: boolean;
  private readonly operation: Operation;
  private readonly facts = {};

  constructor(
    private readonly name: OperationName,
    private readonly caller: User,
    private readonly input: object,
  ) {
    this.operation = operations[name];
    this.isOwed = this.operation.adminOnly === true;
  }

  /** The request changes what others may rely on, so it is recorded if it is an admin's. */
  expect(): void {
    this.isOwed ||= this.caller.role === "admin";
  }

  /** The request has reached something of this user's. */
  touches(owner: string): void {
    this.isOwed ||= owner !== this.caller.name;
  }

  /** Adds to the entry what the request alone does not tell, such as that a room is new. It must come before the commit. */
  note(facts: object): void {
    Object.assign(this.facts, facts);
  }

  get isPending(): boolean {
    return this.isOwed && this.operation.method !== "GET" && !this.operation.changesNothing;
  }

  /** Adds the entry, if one is owed, to the commit that is forming. */
  write(pool: Pool, at: Instant): void {
    if (!this.isPending) return;
    this.isOwed = false;
    const fields = Object.entries({ ...this.input, ...this.facts });
    const key = Object.keys(this.operation.params?.shape ?? {})[0] ?? (this.name === "createUser" ? "name" : undefined);
    const target = fields.find(([name]) => name === key);
    const detail = JSON.stringify(Object.fromEntries(fields.filter((field) => field !== target)), abridged);
    const kind = key === "name" ? "user" : key;
    pool.journal.rows.audits.add({
      at,
      admin: this.caller.name,
      action: this.name,
      target: target ? `${kind} ${String(target[1])}` : null,
      detail,
    });
  }
}

function abridged(name: string, value: unknown): unknown {
  if (Array.isArray(value) && value.length > LONGEST_LIST)
    return [...(value as unknown[]).slice(0, LONGEST_LIST), `and ${value.length - LONGEST_LIST} more`];
  if (name === "etag") return undefined;
  if (name === "secrets") return Object.keys(value ?? {});
  if (name === "authority" && value) return "a certificate";
  if (name !== "source" || typeof value !== "object" || value === null) return value;
  // A timetable may name people, and a feed's address may hold a secret.
  return "url" in value && URL.canParse(String(value.url))
    ? `a feed from ${new URL(String(value.url)).host}`
    : "a file";
}
