import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { type Attempt, inputHashesOf, onEnrol } from "@/lib/engine";
import { Refusal } from "@/lib/model";
import { AGENT_PATHS, enrolRequest } from "@/lib/protocol";
import { bearerIn, hashOfSecret } from "../auth/secrets";
import { readJson } from "../json-http";
import type { Services } from "../services";
import type { Deliveries } from "./deliveries";

const FILE_PATH = new RegExp(
  `^${AGENT_PATHS.input("([\\w.-]+)", "([0-9a-f]{64})").replace("inputs", "(inputs|outputs)")}$`,
);

/** Enrolment and files. An agent reaches only the files of its own live attempts. */
export class AgentRoutes {
  private readonly inputs = new WeakMap<Attempt, Set<string>>();

  constructor(
    private readonly services: Services,
    private readonly deliveries: Deliveries,
  ) {}

  /** Gives the JSON to answer with, unless it has sent a file. */
  async handle(request: IncomingMessage, response: ServerResponse): Promise<object | undefined> {
    if (request.method === "POST" && request.url === AGENT_PATHS.enrol) return this.enrol(request);
    const [, id = "", direction, hash = ""] = FILE_PATH.exec(request.url ?? "") ?? [];
    if (request.method === "GET" && direction === "inputs")
      return this.sendInput(this.attemptOf(request, id), hash, response);
    if (request.method === "PUT" && direction === "outputs")
      return this.takeOutput(this.attemptOf(request, id), hash, request);
    throw new Refusal("not-found", "There is no such route.");
  }

  private async enrol(request: IncomingMessage): Promise<object> {
    const { token, name, credential } = await readJson(enrolRequest, request, 10_000);
    const enrol = { tokenHash: hashOfSecret(token.trim()), name, credentialHash: hashOfSecret(credential) };
    const machine = await this.services.loop.run((pool, now) => onEnrol(pool, enrol, now));
    return { name: machine.name, room: machine.room };
  }

  private attemptOf(request: IncomingMessage, id: string): Attempt {
    const { pool } = this.services.loop;
    const machine = pool.machinesByCredential.get(hashOfSecret(bearerIn(request.headers.authorization) ?? ""));
    if (!machine) throw new Refusal("unauthenticated", "The machine's credential is not known.");
    const attempt = pool.attemptOn(machine, id);
    if (!attempt) throw new Refusal("not-found", `This machine has no live attempt ${id}.`);
    return attempt;
  }

  private async sendInput(attempt: Attempt, hash: string, response: ServerResponse): Promise<undefined> {
    const inputs = this.inputs.get(attempt) ?? inputHashesOf(this.services.loop.pool, attempt, Date.now());
    this.inputs.set(attempt, inputs);
    if (!inputs.has(hash)) throw new Refusal("not-found", `Attempt ${attempt.id} has no such input.`);
    await pipeline(this.services.blobs.read(hash), response.setHeader("content-type", "application/octet-stream"));
  }

  private async takeOutput(attempt: Attempt, hash: string, request: IncomingMessage): Promise<object> {
    const blob = await this.services.blobs.put(request, { hash });
    this.deliveries.note(attempt, blob);
    return blob;
  }
}
