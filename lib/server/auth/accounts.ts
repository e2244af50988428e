import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { Logger } from "pino";
import { RateLimiterMemory, RateLimiterRes } from "rate-limiter-flexible";
import { countOf, type Instant, isRefusal, messageOf, Refusal } from "@/lib/model";
import {
  CAMPUS_PASSWORD,
  type Link,
  type PasswordChange,
  SignInRefusal,
  type Token,
  type User,
  userName,
} from "@/lib/protocol";
import type { Store, StoredUser } from "@/lib/store";
import { admit, identityInClaims } from "./campus";
import type { CampusSettings } from "./campus-settings";
import { groupsAmong, hasGroupOverage } from "./entra";
import { askDirectory } from "./ldap";
import { hasLapsed, objectionTo, presentToken, reminderOf, SESSION_MS, TOKEN_NOTICE_MS } from "./lifetimes";
import { hashPassword, passwordMatches } from "./passwords";
import { hashOfSecret, newSecret } from "./bearer-secrets";
import { TerminalSignIns } from "./terminal-sign-ins";

const LINK_LIFE_MS = 7 * 24 * 3_600_000;
const DEAD_LINK = "This link has been used, or has expired. Ask an admin for a new one.";

/** Who makes a request. */
export interface Caller extends User {
  /** If it comes with an API token that has an end. */
  tokenExpiresAt?: Instant;
  /** That the token will soon stop working. */
  reminder?: string;
}

/** What a browser's cookie holds. */
export interface Session {
  id: string;
  user: string;
  /** The user's, at sign-in. */
  epoch: number;
  /** Using a session does not prolong it, or somebody who has left the campus could keep one for ever. */
  expiresAt: Instant;
}

export class Accounts extends EventEmitter<{ changed: [user: string] }> {
  readonly terminalSignIns = new TerminalSignIns();
  /** Keyed on the address too, so that a stranger's guesses do not lock the user out. */
  private readonly guessesAtName = new RateLimiterMemory({ points: 5, duration: 300 });
  private readonly guessesFromAddress = new RateLimiterMemory({ points: 100, duration: 300 });
  /** Who holds a token or has a session, so that a request needs no query to find out. Any change to an account empties it. */
  private readonly known = new LRUCache<string, Promise<unknown>>({ max: 10_000 });
  /** A flood of wrong tokens must not take the database from those who are known. */
  private readonly lookUps = pLimit(2);

  constructor(
    private readonly store: Store,
    readonly campus: CampusSettings,
    private readonly log: Logger,
  ) {
    super();
  }

  async holderOf(secret: string): Promise<Caller> {
    const hash = hashOfSecret(secret);
    const held = await this.remembered(`token ${hash}`, () => this.store.findToken(hash));
    const now = Date.now();
    const objection = objectionTo(held, now);
    if (!held || objection) throw new Refusal("unauthenticated", objection ?? "");
    const { name, role } = held.user;
    return { name, role, tokenExpiresAt: held.token.expiresAt?.getTime(), reminder: reminderOf(held, now) };
  }

  /** Every change to a user's role, sessions or tokens must go through this. */
  changing<Result>(user: string, change: Promise<Result>): Promise<Result> {
    return change.finally(() => {
      this.known.clear();
      this.emit("changed", user);
    });
  }

  /** The promise is kept, and not its answer, so that one which was asked before a change is dropped with the rest. */
  private remembered<Found>(key: string, find: () => Promise<Found | undefined>): Promise<Found | undefined> {
    const kept = this.known.get(key) as Promise<Found | undefined> | undefined;
    if (kept) return kept;
    const asked = this.lookUps(find);
    const forget = (): boolean => this.known.delete(key);
    this.known.set(key, asked);
    asked.then((found) => found ?? forget(), forget);
    return asked;
  }

  newSession({ name, sessionEpoch }: StoredUser): Session {
    return { id: randomUUID(), user: name, epoch: sessionEpoch, expiresAt: Date.now() + SESSION_MS };
  }

  async userOfSession(session: Session | undefined): Promise<StoredUser | undefined> {
    if (!session || session.expiresAt <= Date.now()) return undefined;
    const { id, user: name, epoch } = session;
    const user = await this.remembered(`session ${id}`, () => this.store.userOfSession(name, id));
    return user && !user.isDisabled && !hasLapsed(user, Date.now()) && user.sessionEpoch === epoch ? user : undefined;
  }

  /** Every copy of its cookie stops working. The user's other sessions go on. */
  async endSession({ id, user, expiresAt }: Session): Promise<void> {
    await this.changing(user, this.store.endSession(id, expiresAt));
  }

  async signIn(typedName: string, password: string, address: string): Promise<StoredUser> {
    const name = typedName.trim().toLowerCase();
    const key = `${address} ${name}`;
    // Counted before the check, or many guesses sent at once would all get through.
    await spend(this.guessesFromAddress, address);
    await spend(this.guessesAtName, key);
    const user = await this.userOfPassword(name, password);
    if (!user) throw new Refusal("unauthenticated", "The name or the password is wrong.");
    await this.guessesAtName.delete(key);
    await this.guessesFromAddress.reward(address);
    if (user.isDisabled) throw new SignInRefusal("disabled");
    return user;
  }

  /** Checking the present password counts as a sign-in, under the same limits. All the user's sessions end. */
  async changePassword({ name, password, newPassword, endsTokens }: PasswordChange, address: string): Promise<void> {
    const user = await this.signIn(name, password, address).catch((error: unknown) => {
      const isWrong = isRefusal(error) && error.code === "unauthenticated";
      throw isWrong ? new Refusal("forbidden", "The present password is wrong.") : error;
    });
    const change = { passwordHash: await hashPassword(newPassword), endsTokens };
    if (!(await this.changing(user.name, this.store.changePassword(user.name, change))))
      throw new Refusal("conflict", CAMPUS_PASSWORD);
  }

  /** For claims that the campus's OIDC provider has signed. */
  async signInByClaims(claims: Record<string, unknown>, accessToken = ""): Promise<StoredUser> {
    const { oidc, adminGroups, userGroups } = this.campus;
    if (!oidc) throw new Refusal("forbidden", "This pool has no campus sign-in.");
    const identity = identityInClaims(oidc, claims);
    const groups = [...adminGroups, ...userGroups];
    if (groups.length > 0 && hasGroupOverage(oidc, claims))
      identity.groups = await groupsAmong(oidc, groups, accessToken).catch((error: unknown) => {
        this.log.error(
          `The token of ${identity.name} lists no groups, and they could not be asked for: ${messageOf(error)}`,
        );
        throw new SignInRefusal("groups-unknown");
      });
    return this.admit(identity);
  }

  /** An account with a password of its own never needs the directory, so an admin can sign in while that is down. */
  private async userOfPassword(name: string, password: string): Promise<StoredUser | undefined> {
    const found = await this.store.findPassword(name);
    const { ldap } = this.campus;
    if (await passwordMatches(password, found?.passwordHash)) return found?.user;
    if (found || !ldap || !userName.safeParse(name).success) return undefined;
    const identity = await askDirectory(ldap, name, password).catch((error: unknown) => {
      this.log.error(`The directory at ${ldap.url} failed: ${messageOf(error)}`);
      throw new Refusal("busy", "The campus directory is not answering. Try again later, or tell an admin.");
    });
    return identity && this.admit(identity);
  }

  /** The account may have another name than the one that the campus now gives. */
  private async admit(identity: Parameters<typeof admit>[2]): Promise<StoredUser> {
    const user = await this.changing(identity.name, admit(this.store, this.campus, identity));
    if (user.name !== identity.name) this.emit("changed", user.name);
    return user;
  }

  /** Only the token in the portal's data folder has no end. */
  async newToken(userName: string, label: string, expiresAt: Instant | null): Promise<Token & { secret: string }> {
    const secret = newSecret("api");
    const now = Date.now();
    // A token for a few days would otherwise come with its reminder.
    const remindFrom =
      expiresAt === null ? null : new Date(expiresAt - Math.min(TOKEN_NOTICE_MS, (expiresAt - now) / 4));
    const token = await this.store.createToken({
      userName,
      label,
      secretHash: hashOfSecret(secret),
      expiresAt: expiresAt === null ? null : new Date(expiresAt),
      remindFrom,
      mailAt: remindFrom,
    });
    this.emit("changed", userName);
    return { ...presentToken(token, now), secret };
  }

  async newLink(userName: string): Promise<Link> {
    const secret = newSecret("link");
    const expiresAt = Date.now() + LINK_LIFE_MS;
    await this.store.setPasswordLink(userName, hashOfSecret(secret), expiresAt);
    return { path: `/setup?token=${secret}`, expiresAt: new Date(expiresAt).toISOString() };
  }

  userOfLink(secret: string): Promise<string | undefined> {
    return this.store.userOfLink(hashOfSecret(secret), Date.now());
  }

  /** Gives the user's name. */
  async setPassword(linkSecret: string, password: string): Promise<string> {
    const name = await this.userOfLink(linkSecret);
    const isSet =
      name &&
      (await this.changing(name, this.store.setPasswordByLink(hashOfSecret(linkSecret), await hashPassword(password))));
    if (!isSet) throw new Refusal("unauthenticated", DEAD_LINK);
    return name;
  }
}

async function spend(limiter: RateLimiterMemory, key: string): Promise<void> {
  try {
    await limiter.consume(key);
  } catch (error) {
    if (!(error instanceof RateLimiterRes)) throw error;
    throw new Refusal(
      "busy",
      `Too many wrong passwords. Try again in ${countOf(Math.ceil(error.msBeforeNext / 60_000), "minute")}.`,
    );
  }
}
