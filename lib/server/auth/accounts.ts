import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { Logger } from "pino";
import { RateLimiterMemory, RateLimiterRes } from "rate-limiter-flexible";
import { countOf, messageOf, Refusal } from "@/lib/model";
import { type Link, SignInRefusal, type Token, type User, userName } from "@/lib/protocol";
import type { Store, StoredUser } from "@/lib/store";
import { admit, identityInClaims } from "./campus";
import type { CampusSettings } from "./campus-settings";
import { askDirectory } from "./ldap";
import { hashPassword, passwordMatches } from "./passwords";
import { hashOfSecret, newSecret } from "./secrets";

const LINK_LIFE_MS = 7 * 24 * 3_600_000;
const DEAD_LINK = "This link has been used, or has expired. Ask an admin for a new one.";

export class Accounts {
  /** Keyed on the address too, so that a stranger's guesses do not lock the user out. */
  private readonly guessesAtName = new RateLimiterMemory({ points: 5, duration: 300 });
  private readonly guessesFromAddress = new RateLimiterMemory({ points: 100, duration: 300 });
  /** Who holds a token or has a session, so that a request needs no query to find out. Any change to an account empties it. */
  private readonly known = new LRUCache<string, Promise<StoredUser | undefined>>({ max: 10_000 });
  /** A flood of wrong tokens must not take the database from those who are known. */
  private readonly lookUps = pLimit(2);

  constructor(
    private readonly store: Store,
    readonly campus: CampusSettings,
    private readonly log: Logger,
  ) {}

  async holderOf(secret: string): Promise<User> {
    const hash = hashOfSecret(secret);
    const user = await this.remembered(`token ${hash}`, () => this.store.userOfToken(hash));
    if (!user)
      throw new Refusal(
        "unauthenticated",
        "The API token is wrong, or has been ended. Make another on the Account page, or with gleaner login.",
      );
    return { name: user.name, role: user.role };
  }

  /** Every change to a user's role, sessions or tokens must go through this. */
  changing<Result>(change: Promise<Result>): Promise<Result> {
    return change.finally(() => this.known.clear());
  }

  /** The promise is kept, and not its answer, so that one which was asked before a change is dropped with the rest. */
  private remembered(key: string, find: () => Promise<StoredUser | undefined>): Promise<StoredUser | undefined> {
    const kept = this.known.get(key);
    if (kept) return kept;
    const [asked, forget] = [this.lookUps(find), (): boolean => this.known.delete(key)];
    this.known.set(key, asked);
    asked.then((user) => user ?? forget(), forget);
    return asked;
  }

  async userOfSession(name: string, sessionEpoch: unknown): Promise<StoredUser | undefined> {
    const user = await this.remembered(`user ${name}`, () => this.store.findUser(name));
    return user && !user.isDisabled && user.sessionEpoch === sessionEpoch ? user : undefined;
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

  /** For claims that the campus's OIDC provider has signed. */
  async signInByClaims(claims: Record<string, unknown>): Promise<StoredUser> {
    if (!this.campus.oidc) throw new Refusal("forbidden", "This pool has no campus sign-in.");
    return this.changing(admit(this.store, this.campus, identityInClaims(this.campus.oidc, claims)));
  }

  /** An account with a password of its own never needs the directory, so an admin can sign in while that is down. */
  private async userOfPassword(name: string, password: string): Promise<StoredUser | undefined> {
    const [found, { ldap }] = [await this.store.findPassword(name), this.campus];
    if (await passwordMatches(password, found?.passwordHash)) return found?.user;
    if (found || !ldap || !userName.safeParse(name).success) return undefined;
    const identity = await askDirectory(ldap, name, password).catch((error: unknown) => {
      this.log.error(`The directory at ${ldap.url} failed: ${messageOf(error)}`);
      throw new Refusal("busy", "The campus directory is not answering. Try again later, or tell an admin.");
    });
    return identity && this.changing(admit(this.store, this.campus, identity));
  }

  async newToken(userName: string, label: string): Promise<Token & { secret: string }> {
    const secret = newSecret("api");
    const { id, createdAt } = await this.store.createToken(userName, label, hashOfSecret(secret));
    return { id, label, createdAt: createdAt.toISOString(), secret };
  }

  async newLink(userName: string): Promise<Link> {
    const [secret, expiresAt] = [newSecret("link"), Date.now() + LINK_LIFE_MS];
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
      (await this.changing(this.store.setPasswordByLink(hashOfSecret(linkSecret), await hashPassword(password))));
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
