import { EventEmitter } from "node:events";
import { formatBytes, LIMITS, Refusal } from "@/lib/model";
import { type Operation, type OperationName, operations } from "@/lib/protocol";
import type { ApiRequest, Caller } from "../facade";
import type { Services } from "../services";
import { useCases } from "../use-cases";
import { withoutOwnersSecrets } from "../use-cases/batch-access";
import { callOf } from "../use-cases/use-case";
import { authorise, inputOf } from "./inputs";
import { Turns } from "./turns";

const SMALL_BODY_BYTES = 64 * 1024;

/** Answers a request of the API for a caller who is known: authorise, parse, and call its one use case, in that order. */
export class Api extends EventEmitter<{ performed: [name: OperationName, input: object] }> {
  private readonly turns = new Map<string, Turns>();

  constructor(private readonly services: Services) {
    super();
  }

  async perform(name: OperationName, caller: Caller, request: ApiRequest): Promise<unknown> {
    const operation: Operation = operations[name];
    authorise(operation, caller);
    const limitBytes = operation.body === "bytes" ? LIMITS.fileBytes : LIMITS.requestBytes;
    if ((request.sizeBytes ?? 0) > limitBytes)
      throw new Refusal("too-large", `The request is larger than ${formatBytes(limitBytes)}.`);

    const turns = this.turnsOf(caller);
    const work = async (): Promise<unknown> => {
      const input = await inputOf(operation, request);
      const { reply } = await this.call(name, caller, input).finally(() => this.emit("performed", name, input));
      return reply;
    };
    const isLarge = typeof operation.body === "object" && (request.sizeBytes ?? Infinity) > SMALL_BODY_BYTES;
    return turns.take(isLarge ? () => turns.oneAtATime(work) : work);
  }

  /**
   * For input that has been authorised and parsed. Open pages come straight here and wait for no turn, so that replies
   * which are read together show the pool at one moment. `isAnothers` is true for work that is shared with the caller.
   */
  async call(name: OperationName, caller: Caller, input: object): Promise<{ reply: unknown; isAnothers: boolean }> {
    const call = { ...callOf(this.services, name, caller, input), store: this.turnsOf(caller).store };
    const reply = await useCases[name](call, input as never);
    // Accounts and applications are outside the engine, so their entries follow in a commit of their own.
    if (call.audit.isPending) await call.run(() => {});
    const isAnothers = call.request.sharedAccess !== undefined;
    const hidesSecrets = isAnothers && operations[name].response !== "bytes";
    return { reply: hidesSecrets ? withoutOwnersSecrets(reply) : reply, isAnothers };
  }

  private turnsOf({ name }: Caller): Turns {
    const turns = this.turns.get(name) ?? this.newTurns();
    this.turns.set(name, turns);
    return turns;
  }

  /** A PostgreSQL server answers queries beside a commit, so only the embedded database must be given time for them. */
  private newTurns(): Turns {
    const { store, loop, databaseFolder } = this.services;
    return new Turns(store, databaseFolder ? loop : { giveWayTo: (query) => query });
  }
}
